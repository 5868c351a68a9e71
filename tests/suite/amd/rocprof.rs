//! rocprof's CSV files, and folders that hold a run in several forms.

use warpglass::model::{Kind, Level, Precision, Quantity, Timing};

use super::first_quantity;
use crate::corpus;
use crate::support::written::{event, folder, read, total, values, warns};
use crate::support::{json, load};

const KERNELS: &str = "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n";
const CALLS: &str = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n";
const COUNTERS: &str = "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n";

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_folder_of_tables_is_one_run() {
    let trace = load(&corpus!("public/rocprof/v3-matmul"));
    let kernel = trace.events().find(|event| event.kind == Kind::Kernel).unwrap();
    assert_eq!(&trace[trace[trace.cause(kernel).unwrap()].name], "hipLaunchKernel");
    assert_eq!(trace.launch(kernel).map(|it| (it.grid, it.block)), Some(([129, 65, 1], [8, 8, 1])));
    assert_eq!(trace.devices.iter().map(|it| it.label()).collect::<Vec<_>>(), ["GPU 1 · AMD Radeon Graphics"]);
    // From a comparison of every HSA row with every HIP row.
    assert_eq!([Kind::Api, Kind::InnerApi].map(|kind| total(&trace, kind)), [(59, 267_521_055), (670, 38_936_631)]);
    assert_eq!(trace.warning_texts(), [""; 0]);
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_run_in_three_forms_counts_once() {
    let trace = load(&corpus!("public/rocprof/v1-vecadd"));
    let totals = [Kind::Kernel, Kind::Memcpy, Kind::Api].map(|kind| total(&trace, kind));
    assert_eq!(totals, [(1, 3_431_611), (3, 1_066_407_390), (13, 2_154_335_636)]);
    assert!(trace.totals.is_empty() && warns(&trace, "counted once"));
    assert_eq!(trace.devices.len(), 1);
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn the_databases_give_shapes_and_bytes() {
    let v1 = load(&corpus!("public/rocprof/v1-vecadd/results.db"));
    let launch = v1.launch(event(&v1, "vector_add(float*, float*, float*, int)")).unwrap();
    assert_eq!((launch.grid, launch.block), ([3_906_250, 1, 1], [256, 1, 1]));
    assert_eq!(v1.transfer(event(&v1, "Copy device to host")).unwrap().bytes, Some(4_000_000_000));

    let rpd = load(&corpus!("public/rocprof/rpd-matmul.rpd"));
    let kernel = rpd.events().find(|event| event.kind == Kind::Kernel).unwrap();
    assert_eq!(rpd.launch(kernel).unwrap().grid, [7, 782, 1]);

    let rocpd = load(&corpus!("public/rocprof/v3-rocpd-mi300x.db"));
    for trace in [v1, rpd, rocpd] {
        assert!(trace.events().filter(|it| it.kind.is_gpu_work()).all(|it| trace.cause(it).is_some()));
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn times_that_cannot_be_right_or_are_absent_get_a_warning() {
    assert!(warns(&load(&corpus!("public/rocprof/v1-counters-bad-times.csv")), "implausible"));
    let untimed = load(&corpus!("public/rocprof/v3-docs-counter_collection.csv"));
    assert!(untimed.is_empty() && warns(&untimed, "no total of time (7 times)"));
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn markers_are_ranges_or_marks() {
    let trace = load(&corpus!("public/rocprof/v3-docs-marker_api_trace.csv"));
    assert_eq!([total(&trace, Kind::Range), total(&trace, Kind::Mark)], [(3, 4_962_639), (2, 0)]);
}

#[test]
fn ranks_in_one_folder_keep_their_own_links() {
    let kernel = |name| format!("{KERNELS}KERNEL_DISPATCH,Agent 2,1,1,{name}.kd,1,500,900\n");
    let call = |pid| format!("{CALLS}HIP_RUNTIME_API,hipLaunchKernel,{pid},{pid},1,100,200\n");
    let files = folder(&[
        ("7_kernel_trace.csv", &kernel("first")),
        ("7_hip_api_trace.csv", &call(7)),
        ("7_kernel_stats.csv", "Name,Calls,TotalDurationNs\nfirst,1,400\n"),
        ("7_domain_stats.csv", "Name,Calls,TotalDurationNs\nKERNEL_DISPATCH,1,400\n"),
        ("8_kernel_trace.csv", &kernel("second")),
        ("8_hip_api_trace.csv", &call(8)),
    ]);
    let trace = load(files.path());
    assert_eq!(total(&trace, Kind::Kernel), (2, 800));
    let pid = |name| trace[trace[trace[trace.cause(event(&trace, name)).unwrap()].place].process].pid;
    assert_eq!([pid("first"), pid("second")], [7, 8]);
}

#[test]
fn counters_beside_their_trace_or_in_passes_do_not_double_the_time() {
    let counted = |counter, start: u32| format!("{COUNTERS}1,2,add,{counter},30,{start},{}\n", start + 400);
    let traced = folder(&[
        ("a_counter_collection.csv", &counted("SQ_WAVES", 500)),
        ("a_kernel_trace.csv", &format!("{KERNELS}KERNEL_DISPATCH,2,1,1,add,1,500,900\n")),
    ]);
    let passes = folder(&[
        ("pmc_1/5_counter_collection.csv", &counted("SQ_WAVES", 500)),
        ("pmc_2/6_counter_collection.csv", &counted("GRBM_COUNT", 9000)),
    ]);
    for trace in [load(traced.path()), load(passes.path())] {
        assert_eq!((trace.timing, total(&trace, Kind::Kernel)), (Timing::CounterRun, (1, 400)));
        assert_eq!(values(&trace, "SQ_WAVES"), [30.0]);
    }
}

#[test]
fn hardware_counters_become_quantities() {
    let trace = read(
        "Index,KernelName,gpu-id,grd,wgr,TCC_HIT_sum,TCC_MISS_sum,WRITE_SIZE,SQ_INSTS_VALU_ADD_F64,SQ_INSTS_VALU_MUL_F64,SQ_INSTS_VALU_FMA_F64\n\
         0,add.kd,0,1000,64,30,10,1.5,1,2,3\n",
    )
    .unwrap();
    let quantities =
        [Quantity::HitRate(Level::L2), Quantity::BytesWritten(Level::Device), Quantity::Flops(Precision::Double)];
    assert_eq!(quantities.map(|it| first_quantity(&trace, it)), [Some(75.0), Some(1536.0), Some(576.0)]);
    assert_eq!(trace.counters.subjects[0].launch.unwrap().grid, [16, 1, 1]);
}

#[test]
fn totals_have_no_median_and_are_told_apart_by_their_names() {
    for (name, kind) in [("hipMalloc", "api"), ("MEMORY_COPY_HOST_TO_DEVICE", "memcpy"), ("CopyRows", "kernel")] {
        let files = folder(&[("table", &format!("Name,Calls,TotalDurationNs,MinNs,MaxNs\n{name},4,100,10,40\n"))]);
        let row = &json(&[&"summary", &files.path().join("table")])["rows"][0];
        assert_eq!((&row["kind"], &row["mean_ns"], &row["max_ns"]), (&kind.into(), &25.into(), &40.into()));
        assert!(row["median_ns"].is_null());
    }
}

#[test]
fn a_cut_row_is_not_read_as_a_short_one() {
    let trace = read(&format!("{KERNELS}KERNEL_DISPATCH,2,1,1,add,1,500,900\nKERNEL_DISPATCH,2,1,2,add,2,10")).unwrap();
    assert!(total(&trace, Kind::Kernel) == (1, 400) && warns(&trace, "may be cut short"));
}

#[test]
fn counters_keep_their_names_when_a_header_is_respelt() {
    let trace = read("index;kernel name;GPU ID;fetch_size;valuinsts;Tcp Total Read Sum\n0;add;0;2;3;4\n").unwrap();
    let names: Vec<_> = trace.counters.columns.iter().map(|column| &column.counter.name).collect();
    assert_eq!(names, ["FETCH_SIZE", "VALUInsts", "TCP_TOTAL_READ_sum"]);
}
