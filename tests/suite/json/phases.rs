//! What each phase of event, and each profiler's way of writing, becomes.

use warpglass::base::Nanos;
use warpglass::model::{Detail, EventId, Kind, Value, Wait};

use super::{events, named, read, warning};

#[test]
fn times_never_pass_through_a_float() {
    let trace = read(
        r#"[{"ph":"X","name":"a","ts":1700000000000000.001,"dur":55.439999999999998},
            {"ph":"X","name":"b","ts":1700000000000000.002,"dur":1.5e3}]"#,
    );
    assert_eq!(events(&trace), [("a", 0, 55_440), ("b", 1, 1_500_000)]);
    assert_eq!(trace.diagnostics, []);
}

#[test]
fn begins_and_ends_pair_on_their_thread_and_share_their_arguments() {
    let trace = read(
        r#"[{"ph":"B","name":"outer","pid":1,"tid":1,"ts":0,"args":{"in":1}}, {"ph":"B","name":"other","pid":1,"tid":2,"ts":1},
            {"ph":"B","name":"inner","pid":1,"tid":"1","ts":0}, {"ph":"E","pid":1,"tid":1,"ts":9},
            {"ph":"E","pid":1,"tid":1,"ts":9,"args":{"out":"x"}}, {"ph":"E","pid":1,"tid":2,"ts":3}]"#,
    );
    assert_eq!(events(&trace), [("outer", 0, 9000), ("inner", 0, 9000), ("other", 1000, 2000)]);
    let fields: Vec<_> = trace.fields(named(&trace, "outer")).collect();
    assert_eq!(fields, [("in", Value::Int(1)), ("out", Value::Text("x"))]);
}

#[test]
fn asynchronous_ranges_pair_by_id_across_threads() {
    let trace = read(
        r#"[{"ph":"b","cat":"c","name":"load","id":1,"pid":1,"tid":1,"ts":0}, {"ph":"b","cat":"c","name":"load","id":2,"pid":1,"tid":1,"ts":1},
            {"ph":"e","cat":"c","name":"load","id":1,"pid":1,"tid":2,"ts":5}, {"ph":"e","cat":"c","name":"load","id":2,"pid":1,"tid":3,"ts":8},
            {"ph":"S","cat":"c","name":"old","id":1,"pid":1,"tid":1,"ts":2}, {"ph":"F","cat":"c","name":"old","id":1,"pid":2,"tid":1,"ts":4},
            {"ph":"b","cat":"c","name":"lost","id":3,"pid":1,"tid":1,"ts":3}]"#,
    );
    assert_eq!(events(&trace), [("load", 0, 5000), ("load", 1000, 7000), ("old", 2000, 2000), ("lost", 3000, 0)]);
    assert_eq!([named(&trace, "old").kind, named(&trace, "lost").kind], [Kind::Range, Kind::Mark]);
    assert_eq!(warning(&trace, "never ends").0, 1);
}

#[test]
fn counters_give_a_series_for_each_key_and_id() {
    let trace = read(
        r#"[{"ph":"C","name":"queue","pid":1,"ts":2,"args":{"in":3,"out":"4"}}, {"ph":"C","name":"queue","pid":1,"ts":1,"args":{"in":1}},
            {"ph":"C","name":"load","id":"b","pid":1,"ts":1,"args":{"value":0.5}}]"#,
    );
    let series: Vec<_> = trace.series.iter().map(|series| (&series.name[..], &series.points[..])).collect();
    let wanted: [(&str, &[_]); 3] = [
        ("queue: in", &[(Nanos(0), 1.0), (Nanos(1000), 3.0)]),
        ("queue: out", &[(Nanos(1000), 4.0)]),
        ("load [b]", &[(Nanos(0), 0.5)]),
    ];
    assert_eq!(series, wanted);
}

#[test]
fn flows_join_the_slices_that_they_touch() {
    let trace = read(
        r#"[{"ph":"f","id":1,"pid":1,"tid":3,"ts":29}, {"ph":"s","id":1,"pid":1,"tid":1,"ts":8}, {"ph":"t","id":1,"pid":1,"tid":2,"ts":21},
            {"ph":"X","name":"send","pid":1,"tid":1,"ts":0,"dur":10}, {"ph":"X","name":"earlier","pid":1,"tid":1,"ts":1,"dur":2},
            {"ph":"X","name":"relay","pid":1,"tid":2,"ts":20,"dur":5},
            {"ph":"X","name":"receive","pid":1,"tid":3,"ts":30,"dur":5,"bind_id":"7","flow_out":true},
            {"ph":"X","name":"answer","pid":1,"tid":1,"ts":40,"dur":5,"bind_id":"7","flow_in":true}]"#,
    );
    let arrows: Vec<_> =
        trace.flows.all().iter().map(|&(from, to)| [from, to].map(|id| &trace[trace[id].name])).collect();
    assert_eq!(arrows, [["send", "relay"], ["relay", "receive"], ["receive", "answer"]]);
    let (from, to) = trace.flows.all()[1];
    assert_eq!((trace.flows.targets(from).collect(), trace.flows.origins(to).collect()), (vec![to], vec![from]));
}

#[test]
fn processes_and_threads_get_their_names() {
    let trace = read(
        r#"[{"ph":"X","name":"a","pid":"loader","tid":"io","ts":0,"dur":1}, {"ph":"X","name":"b","pid":4,"tid":5,"ts":1,"dur":1},
            {"ph":"M","name":"process_name","pid":"4","args":{"name":"solver"}},
            {"ph":"M","name":"thread_name","pid":4,"tid":5,"args":{"name":"caf\u00e9 \ud83d\ude00"}}]"#,
    );
    let labels = trace.places.iter().map(|place| [trace[place.process].label(), place.label()]);
    assert_eq!(labels.collect::<Vec<_>>(), [["loader", "io"], ["solver (4)", "café 😀"]]);
}

#[test]
fn pytorch_events_become_the_common_model() {
    let trace = read(
        r#"{"traceEvents": [
        {"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":1,"dur":1,"args":{"correlation":3}},
        {"ph":"X","cat":"kernel","name":"k","pid":1,"tid":7,"ts":3,"dur":4,
         "args":{"device":1,"stream":7,"correlation":3,"grid":[8,2,1],"block":[128,1,1],"registers per thread":32}},
        {"ph":"X","cat":"gpu_user_annotation","name":"step","pid":1,"tid":7,"ts":3,"dur":4},
        {"ph":"X","cat":"gpu_memcpy","name":"Memcpy DtoH (Device -> Pinned)","pid":1,"tid":7,"ts":8,"dur":1,"args":{"bytes":64}},
        {"ph":"X","cat":"cuda_sync","name":"Context Sync","pid":1,"tid":-1,"ts":2,"dur":9,"args":{"stream":4294967295}},
        {"ph":"i","name":"[memory]","pid":9,"tid":9,"ts":2,"args":{"Device Type":1,"Device Id":1,"Total Allocated":512}}],
        "deviceProperties": [{"id":0,"name":"unused"}, {"id":1,"name":"H100","numSms":132}]}"#,
    );
    assert_eq!(trace.sources[0].format, "kineto");
    assert_eq!(
        trace.events().map(|event| event.kind).collect::<Vec<_>>(),
        [Kind::Api, Kind::Sync, Kind::Kernel, Kind::Memcpy]
    );
    let kernel = named(&trace, "k");
    let launch = trace.launch(kernel).unwrap();
    assert_eq!((launch.grid, launch.block, launch.registers_per_thread), ([8, 2, 1], [128, 1, 1], Some(32)));
    assert_eq!(trace[trace.cause(kernel).unwrap()].start, Nanos::ZERO);
    assert_eq!(trace.transfer(named(&trace, "Copy device to host (pinned)")).unwrap().bytes, Some(64));
    assert_eq!(trace[trace[EventId::from_index(1)].detail], Detail::Wait(Wait::Device));
    assert_eq!(trace.devices.iter().map(|device| device.label()).collect::<Vec<_>>(), ["GPU 1 · H100"]);
    assert_eq!((&trace.series[0].name[..], trace.series[0].points[0]), ("Memory in use", (Nanos(1000), 512.0)));
}

#[test]
fn metadata_at_the_end_of_a_long_file_still_tells_the_profiler() {
    let slice = |pid| format!(r#"{{"ph":"X","cat":"Op","name":"MatMul","pid":{pid},"tid":0,"ts":1,"dur":2}},"#);
    let name =
        |pid, name| format!(r#"{{"ph":"M","name":"process_name","pid":{pid},"args":{{"name":"{name} Compute"}}}}"#);
    let slices = (slice(1) + &slice(2)).repeat(1000);
    let trace =
        read(format!("[{slices}{},{}]", name(1, "/device:GPU:0/stream:all"), name(2, "/device:GPU:0/stream:5")));
    assert_eq!(trace.sources[0].format, "tensorflow");
    assert_eq!((trace.len(), trace[EventId::from_index(0)].kind), (1000, Kind::Kernel));
}

#[test]
fn jax_counts_the_devices_work_and_not_the_hosts_echo_of_it() {
    let trace = read(
        r#"{"traceEvents": [{"ph":"M","pid":1,"name":"process_name","args":{"name":"/device:GPU:0"}},
        {"ph":"X","pid":701,"tid":5,"ts":0,"dur":9,"name":"train","args":{"step_num":"0"}},
        {"ph":"X","pid":701,"tid":5,"ts":1,"dur":7,"name":"$model.py:3 step"},
        {"ph":"X","pid":701,"tid":5,"ts":2,"dur":1,"name":"fusion","args":{"correlation_id":"4"}},
        {"ph":"X","pid":1,"tid":14,"ts":4,"dur":2,"name":"fusion",
         "args":{"correlation_id":"4","kernel_details":"regs:16 static_shared:0 dynamic_shared:64 grid:8,2,1 block:128,1,1"}},
        {"ph":"X","pid":1,"tid":14,"ts":7,"dur":1,"name":"Memset","args":{"memset_details":"kind:device num_bytes:256"}}, {}]}"#,
    );
    let kinds: Vec<Kind> = trace.events().map(|event| event.kind).collect();
    assert_eq!(kinds, [Kind::Range, Kind::Python, Kind::Api, Kind::Kernel, Kind::Memset]);
    let kernel = named(&trace, "fusion");
    assert_eq!(
        trace.launch(kernel).map(|launch| (launch.grid, launch.dynamic_shared_bytes)),
        Some(([8, 2, 1], Some(64)))
    );
    assert_eq!(&trace[trace[trace.cause(kernel).unwrap()].name], "Kernel launch");
    assert_eq!(trace.transfer(named(&trace, "Memset")).unwrap().bytes, Some(256));
}

#[test]
fn rocprof_counts_an_hsa_call_only_outside_hip_calls() {
    let trace = read(
        r#"{"traceEvents": [{}, {"ph":"M","pid":2,"name":"process_name","args":{"name":"CPU HIP API"}},
        {"ph":"M","pid":3,"name":"process_name","args":{"name":"CPU HSA API"}},
        {"ph":"X","name":"hipMalloc","pid":"2","tid":"8","ts":"1","dur":"4","args":{"BeginNs":"1001","EndNs":"5900","pid":"8"}},
        {"ph":"X","name":"hsa_allocate","pid":"3","tid":"8","ts":"2","dur":"1","args":{"pid":"8"}},
        {"ph":"X","name":"hsa_shut_down","pid":"3","tid":"8","ts":"7","dur":"1","args":{"pid":"8"}}]}"#,
    );
    let calls: Vec<(Kind, i64)> = trace.events().map(|event| (event.kind, event.duration.0)).collect();
    assert_eq!(calls, [(Kind::Api, 4899), (Kind::InnerApi, 1000), (Kind::Api, 1000)]);
    assert_eq!(trace.diagnostics, []);
}
