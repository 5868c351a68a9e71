//! Small Nsight Compute files made here, each with something that real ones do.

use crate::support::whole;
use warpglass::analysis::kernels::counter_join::{CounterJoin, Joined};
use warpglass::base::Nanos;
use warpglass::model::{CounterUnit, Trace};

use crate::support::try_load;

fn open(content: impl AsRef<[u8]>) -> Result<Trace, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    try_load(&[file.path()]).map_err(|error| error.cause.to_string())
}

fn values(trace: &Trace, name: &str) -> Vec<Option<f64>> {
    trace.counters.subject_ids().map(|id| trace.counters.row(id).get(name)).collect()
}

pub fn field(tag: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encoding::bytes::encode(tag, &content.as_ref().to_vec(), &mut bytes);
    bytes
}

pub fn number(tag: u32, value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encoding::uint64::encode(tag, &value, &mut bytes);
    bytes
}

pub fn framed(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_le_bytes(), message].concat()
}

/// A block with one launch of `scale(float*)`, whose metrics are positions in the table of names with their values.
fn block(names: &[&str], metrics: &[(u64, u64)]) -> Vec<u8> {
    let metric = |&(name, value)| field(13, [number(1, name), field(2, number(5, value))].concat());
    let payload = framed(&[field(5, "_Z5scalePf"), metrics.iter().flat_map(metric).collect()].concat());
    let table = field(4, names.iter().flat_map(|name| field(1, name)).collect::<Vec<_>>());
    [framed(&[number(2, 1), table, number(5, payload.len() as u64)].concat()), payload].concat()
}

pub fn report(blocks: &[Vec<u8>]) -> Vec<u8> {
    [b"NVR\0".to_vec(), framed(&number(1, 7)), blocks.concat()].concat()
}

const NAMES: [&str; 2] = ["gpu__time_duration.sum", "dram__bytes_read.sum"];

#[test]
fn later_tables_of_names_continue_or_replace_the_first() {
    let blocks = [
        block(&NAMES, &[(0, 500), (1, 64)]),
        block(&[], &[(0, 600)]),
        block(&["lts__t_sectors.sum"], &[(0, 700), (2, 9)]),
        block(&["dram__bytes_read.sum", "gpu__time_duration.sum"], &[(0, 128), (1, 800)]),
    ];
    let all = whole(open(report(&blocks)).unwrap());
    let trace = all.trace();
    assert_eq!(&trace[trace.counters.subjects[0].name], "scale(float*)");
    assert_eq!(values(trace, NAMES[1]), [Some(64.0), None, None, Some(128.0)]);
    assert_eq!(values(trace, "lts__t_sectors.sum"), [None, None, Some(9.0), None]);
    assert_eq!(trace.events().map(|event| event.duration.0).collect::<Vec<_>>(), [500, 600, 700, 800]);
    let join = all.of_run::<CounterJoin>().unwrap();
    for ((event, _), subject) in trace.iter().zip(trace.counters.subject_ids()) {
        assert_eq!(join.counters_of(trace, event), Some(Joined::Own(&subject)));
    }
}

#[test]
fn a_cut_report_keeps_its_whole_launches_and_says_so() {
    let first = report(&[block(&NAMES, &[(0, 500)])]);
    let whole = [first.clone(), block(&[], &[(0, 600)])].concat();
    for length in (11..whole.len()).filter(|&length| length != first.len()) {
        match open(&whole[..length]) {
            Ok(trace) => {
                assert!(length > first.len() && trace.len() == 1);
                assert!(trace.warning_texts()[0].contains("cut short"));
            }
            Err(message) => assert!(length < first.len() && message.contains("cut short at byte"), "{message}"),
        }
    }
    assert!(open([&first[..10], &[0xff; 8]].concat()).unwrap_err().contains("damaged"));
}

#[test]
fn scaled_units_become_base_units_exactly() {
    let trace = open(
        "==PROF== Connected to process 7\nsolver says hello\n\
         ID,Process ID,Process Name,Kernel Name,Section Name,Metric Name,Metric Unit,Metric Value\n\
         0,7,a.out,step,Speed,Duration,usecond,125.15\n\
         1,7,a.out,step,Speed,Duration,ms,\"1,200.5\"\n\
         0,7,a.out,step,Speed,SM Frequency,cycle/nsecond,1.41\n\
         0,7,a.out,step,Memory,Memory Throughput,Gbyte/second,348.5\n\
         0,7,a.out,step,Speed,Memory Throughput,%,90.08\n\
         1,7,a.out,step,Speed,Memory Throughput,%,(!) nan\n\
         0,7,a.out,step,Launch,Static Shared Memory Per Block,Kbyte/block,8.19\n",
    )
    .unwrap();
    let durations: Vec<_> = trace.events().map(|event| event.duration).collect();
    assert_eq!(durations, [Nanos(125_150), Nanos(1_200_500_000)]);
    let [first, second] = [0, 1].map(|index| trace.counters.row(trace.counters.subject_ids().nth(index).unwrap()));
    assert_eq!(first.get_in("SM Frequency", &CounterUnit::Hertz), Some(1.41e9));
    assert_eq!(first.get_in("Memory Throughput", &CounterUnit::BytesPerSecond), Some(348.5e9));
    assert_eq!(first.quantity(warpglass::model::Quantity::MemoryShare), Some(90.08));
    assert_eq!(first.get("Static Shared Memory Per Block"), Some(8190.0));
    assert_eq!(second.get("Memory Throughput"), None);
}

#[test]
fn a_wide_table_survives_a_spreadsheet_but_not_the_loss_of_its_units() {
    let head = "\u{feff}ID;Process ID;Process Name;Kernel Name;CC;gpu__time_duration.sum;dram__bytes_read.sum;;\r\n";
    let rows = "0;7;a.out;step;9;1.234,5;34,3;;\r\n1;7;a.out;step;9;2,25;;;\r\n";
    let trace = open(format!("{head};;;;;us;Mbyte;;\r\n{rows}")).unwrap();
    assert_eq!(values(&trace, NAMES[0]), [Some(1_234_500.0), Some(2250.0)]);
    assert_eq!(values(&trace, NAMES[1]), [Some(34_300_000.0), None]);
    assert_eq!(trace.devices[0].compute_capability, Some((9, 0)));
    assert!(open(format!("{head}{rows}")).unwrap_err().contains("row of units"));
}

#[test]
fn a_summary_with_durations_gives_totals() {
    let trace = open(
        "Process ID,Process Name,Kernel Name,Invocations,Metric Name,Metric Unit,Minimum,Maximum,Average\n\
         7,a.out,step,4,gpu__time_duration.sum,us,1.5,3.5,2.25\n",
    )
    .unwrap();
    let total = &trace.totals[0];
    assert_eq!(
        (total.count, total.total, total.min, total.max),
        (4, Nanos(9000), Some(Nanos(1500)), Some(Nanos(3500)))
    );
}
