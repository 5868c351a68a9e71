//! CodeXL and APP Profiler.

use warpglass::model::{Detail, Direction, Kind, Level, Quantity, Timing};

use super::first_quantity;
use crate::corpus;
use crate::support::written::{event, field, folder, read, total, values, warns};
use crate::support::{json, load, try_load};

const OPENCL: &str = r#"TraceFileVersion=3.2
ProfilerVersion=5.6.7262
Application=/opt/blur
EnvVar=TOKEN=secret
=====CodeXL ocl API Trace Output=====
71
6
NULL = clCreateBuffer ( 0x10;CL_MEM_READ_WRITE;0;NULL;[CL_INVALID_BUFFER_SIZE] )
CL_INVALID_WORK_GROUP_SIZE = clEnqueueNDRangeKernel ( 0x20;0x30;1;NULL;[100];[7];0;NULL;NULL )
CL_SUCCESS = clEnqueueNDRangeKernel ( 0x20;0x30;2;NULL;[100,8];[16,4];0;NULL;NULL )
CL_SUCCESS = clGetEventInfo ( 0x40;CL_EVENT_COMMAND_EXECUTION_STATUS;4;[CL_RUNNING];NULL /*20 consecutive calls*/ )
CL_SUCCESS = clEnqueueWriteBuffer ( 0x20;0x50;CL_TRUE;0;4096;0x60;0;NULL;NULL )
CL_SUCCESS = clEnqueueFillBuffer ( 0x20;0x50;0x70;4;0;64;0;NULL;NULL )
=====CodeXL ocl Timestamp Output=====
71
6
13 clCreateBuffer 1000 1100
66 clEnqueueNDRangeKernel 1200 1300
66 clEnqueueNDRangeKernel 1400 1500 4592 CL_COMMAND_NDRANGE_KERNEL 1410 1450 1600 2600 0 0x20 1 0x10 Radeon&nbsp;VII 0x30 blur {100,8} {16,4}
43 clGetEventInfo 1510 2610
54 clEnqueueWriteBuffer 2700 3000 4596 CL_COMMAND_WRITE_BUFFER 2710 2720 2750 2950 0 0x20 1 0x10 Radeon&nbsp;VII 4096
90 clEnqueueFillBuffer 3100 3200 4615 CL_COMMAND_FILL_BUFFER 0 0 0 0 0 0x20 1 0x10 Radeon&nbsp;VII 64
=====CodeXL Perfmarker Output=====
71
4
clBeginPerfMarker frame&nbsp;1 900 render
clBeginPerfMarker draft 1350 render
clEndPerfMarkerEx 2650 blur&comma;&nbsp;wait render
clEndPerfMarker 3300
"#;

#[test]
fn a_failed_call_is_marked_with_its_code() {
    let trace = read(OPENCL).unwrap();
    let failed: Vec<_> = trace.events().filter(|it| matches!(trace[it.detail], Detail::Failed { .. })).collect();
    let details: Vec<_> = failed.iter().map(|event| trace[event.detail]).collect();
    assert_eq!(details, [Detail::Failed { code: -61 }, Detail::Failed { code: -54 }]);
    assert_eq!(field(&trace, failed[1], "Returned"), "CL_INVALID_WORK_GROUP_SIZE");
    assert_eq!(field(&trace, failed[1], "Arguments"), "0x20, 0x30, 1, NULL, [100], [7], 0, NULL, NULL");
    assert_eq!(field(&trace, event(&trace, "clGetEventInfo"), "Calls in a row"), "20");
}

#[test]
fn a_command_has_its_call_shape_and_waits() {
    let trace = read(OPENCL).unwrap();
    let kernel = event(&trace, "blur");
    assert_eq!((kernel.start.0, kernel.duration.0), (700, 1000));
    assert_eq!(trace[trace.cause(kernel).unwrap()].start.0, 500);
    assert_eq!(trace.launch(kernel).map(|it| (it.grid, it.block)), Some(([7, 2, 1], [16, 4, 1])));
    assert_eq!(field(&trace, kernel, "Queued"), "190 ns before its start");
    assert_eq!(field(&trace, kernel, "Submitted"), "150 ns before its start");
    let copy = trace.transfer(event(&trace, "Copy host to device")).unwrap();
    assert_eq!((copy.bytes, copy.direction), (Some(4096), Direction::HostToDevice));
    assert_eq!(total(&trace, Kind::Memset), (0, 0));
    assert!(warns(&trace, "has no times on the device"));
    assert_eq!([event(&trace, "frame 1").duration.0, event(&trace, "blur, wait").duration.0], [2400, 1300]);
    assert_eq!(trace.devices[0].name.as_deref(), Some("Radeon VII"));
    assert!(!format!("{:?}{:?}", trace.sources, trace.processes).contains("secret"));
}

#[test]
fn hsa_has_kernels_copies_and_failures() {
    let trace = read(
        "TraceFileVersion=3.2\n=====hsa API Trace Output=====\n9\n2\n\
         HSA_STATUS_ERROR_INVALID_AGENT = hsa_queue_create ( agent={0};size=64 )\n\
         HSA_STATUS_SUCCESS = hsa_amd_memory_async_copy ( dst=0x1;size=8 )\n\
         =====hsa Timestamp Output=====\n9\n2\n7 hsa_queue_create 100 200\n150 hsa_amd_memory_async_copy 300 400 350 900\n\
         =====hsa Kernel Timestamp Output=====\n1\n\
         add(float*,&nbsp;int) 0x7f00 1000 1800 gfx900 {31} 2 0 HSA_PACKET_TYPE_KERNEL_DISPATCH 5 {2,1,64,1,1,0,640,1,1,0,256,1}\n",
    )
    .unwrap();
    assert_eq!([Kind::Kernel, Kind::Memcpy, Kind::Api].map(|kind| total(&trace, kind)), [(1, 800), (1, 550), (2, 200)]);
    assert_eq!(trace[event(&trace, "hsa_queue_create").detail], Detail::Failed { code: 0x1004 });
    let launch = trace.launch(event(&trace, "add(float*, int)")).unwrap();
    assert_eq!((launch.grid, launch.block, launch.static_shared_bytes), ([10, 1, 1], [64, 1, 1], Some(256)));
    assert_eq!(trace.devices.len(), 1);
}

#[test]
fn a_cut_trace_says_so() {
    let cut = |at| read(&OPENCL[..OPENCL.find(at).unwrap()]);
    assert!(warns(&cut("43 clGetEventInfo").unwrap(), "announces is missing: it was cut short or edited (3 times)"));
    assert!(cut("=====CodeXL ocl Timestamp").unwrap_err().contains("no section of timestamps"));
    assert!(warns(&cut("clEndPerfMarker 3300").unwrap(), "never ended"));
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn side_files_are_picked_up_once_and_counters_only_when_given() {
    let [atp, markers, csv] = ["atp", "clperfmarker", "csv"].map(|it| format!("barts-kv4.{it}"));
    let base = corpus!("public/amd-app-profiler");
    let (atp, markers, csv) = (base.join(atp), base.join(markers), base.join(csv));
    for trace in [load(&atp), try_load(&[&markers, &atp]).unwrap()] {
        assert_eq!(total(&trace, Kind::Range), (1, 1_069_355_533));
        assert_eq!(values(&trace, "Kernel occupancy"), [25.0; 8]);
        assert_eq!(trace.launch(event(&trace, "Stencil4")).unwrap().registers_per_thread, Some(7));
        assert!(values(&trace, "ALUBusy").is_empty());
    }
    let both = try_load(&[&csv, &atp]).unwrap();
    assert_eq!((both.timing, total(&both, Kind::Kernel)), (Timing::Real, (8, 54_646_333)));
    assert_eq!(values(&both, "ALUBusy").len(), 8);
}

#[test]
fn a_damaged_side_file_does_not_stop_the_trace() {
    let occupancy = "Thread ID,Kernel Name,Device Name,Kernel occupancy\n71,blur,Radeon,lots\n";
    let files = folder(&[("run.atp", OPENCL), ("run.occupancy", occupancy)]);
    assert!(warns(&load(&files.path().join("run.atp")), "beside the trace is damaged: line 2"));
    let error = try_load(&[&files.path().join("run.atp"), &files.path().join("run.occupancy")]).unwrap_err();
    assert!(error.file.ends_with("run.occupancy"), "{error}");
}

#[test]
fn counters_become_quantities_with_any_separator() {
    let trace = read(
        "#ListSeparator=;\nMethod ; ExecutionOrder ; GlobalWorkSize ; WorkGroupSize ; Time ; VALUBusy ; SALUBusy ; FetchSize ; CacheHit\n\
         a__k_b__k2_Tahiti1 ; 1 ; { 640 1 1} ; { 64 1 1} ; 1,25001 ; 20,5 ; 31 ; 2 ; 57,5\n",
    )
    .unwrap();
    assert_eq!((trace.timing, event(&trace, "a__k_b").duration.0), (Timing::Untimed, 1_250_010));
    let quantities = [Quantity::ComputeShare, Quantity::BytesRead(Level::Device), Quantity::HitRate(Level::L2)];
    assert_eq!(quantities.map(|it| first_quantity(&trace, it)), [Some(31.0), Some(2048.0), Some(57.5)]);
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_sheet_of_pasted_runs_keeps_every_launch_and_says_what_it_is() {
    let trace = load(&corpus!("public/amd-app-profiler/tahiti-spreadsheet-merged.csv"));
    assert_eq!(total(&trace, Kind::Kernel).0, 120);
    assert!(warns(&trace, "15 runs pasted together") && warns(&trace, "is no launch"), "{:?}", trace.warning_texts());
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn two_versions_of_a_programs_one_kernel_are_compared() {
    let base = corpus!("public/amd-app-profiler");
    for extension in ["atp", "csv"] {
        let [a, b] = ["kv1", "kv4"].map(|version| base.join(format!("barts-{version}.{extension}")));
        let comparison = json(&[&"compare", &a, &b]);
        let kernels: Vec<_> =
            comparison["rows"].as_array().unwrap().iter().filter(|it| it["kind"] == "kernel").collect();
        assert_eq!((kernels.len(), &kernels[0]["verdict"]), (1, &"faster".into()), "{extension}");
    }
}

#[test]
fn a_failed_call_is_a_finding_that_names_its_error() {
    let files = folder(&[("run.atp", OPENCL)]);
    let findings = json(&[&"findings", &files.path().join("run.atp")]).to_string();
    assert!(findings.contains("clCreateBuffer returned error -61 (CL_INVALID_BUFFER_SIZE)"), "{findings}");
}
