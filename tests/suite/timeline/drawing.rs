//! What the rows show: heights, figures, stacks, steps, samples, graphs, colours, names and the ruler.

use egui::{Color32, PointerButton, Role, vec2};
use warpglass::analysis::kernels::class::KernelClass;
use warpglass::base::units::Unit;
use warpglass::base::{Nanos, Span};
use warpglass::model::{Kind, Sample, SeriesStyle};
use warpglass::ui::kit::{colors, names, theme, widgets};
use warpglass::ui::state::Action;

use super::built::{us, window, zoom};
use crate::support::window::Window;

fn texts(window: &Window) -> Vec<String> {
    window.painted_text().into_iter().map(|line| line.text).collect()
}

/// The name of the event that a click selects in a lane of a track.
fn click_in(window: &mut Window, track: &str, lane: usize, time: Nanos) -> Option<String> {
    window.click_at(window.point(track, time) + vec2(0.0, 19.0 * lane as f32));
    window.view().selected.map(|id| window.trace()[window.trace()[id].name].to_owned())
}

#[test]
fn a_columns_height_and_the_figure_show_the_busy_share_of_the_view() {
    let mut window = window(|built| {
        for start in (0..1_000_000).step_by(100) {
            built.kernel("rare", 0, 1, [start, start + 9]);
            built.kernel("rare", 0, 2, [start, start + if start < 500_000 { 92 } else { 50 }]);
        }
    });
    let picture = window.harness.render().unwrap();
    let height = |track: &str, time: i64| {
        let point = window.point(track, us(time));
        let column = (-8..9).map(|y| picture[(point.x as u32, (point.y as i32 + y) as u32)]);
        column.filter(|pixel| pixel[2] > 150).count()
    };
    let heights = [height("Stream 1", 250_000), height("Stream 2", 750_000), height("Stream 2", 250_000)];
    assert!((1..=3).contains(&heights[0]) && (7..=10).contains(&heights[1]) && heights[2] >= 15, "{heights:?}");
    assert!(window.shows("Busy 9%: Stream 1") && window.shows("Busy 71%: Stream 2") && window.shows("Busy 71%: GPU 0"));
    zoom(&mut window, [100_000, 200_000]);
    assert!(window.shows("Busy 92%: Stream 2") && window.shows("Busy 92%: GPU 0"));
}

#[test]
fn a_kernel_that_is_left_out_does_not_count_towards_the_figures() {
    let mut window = window(|built| {
        for start in (0..1000).step_by(100) {
            built.kernel("spin", 0, 1, [start, start + 60]);
            built.kernel("work", 0, 1, [start + 70, start + 100]);
            built.kernel("work", 0, 2, [start + 10, start + 30]);
        }
    });
    let figures = |window: &Window, [first, gpu]: [u32; 2]| {
        let wanted =
            [format!("Busy {first}%: Stream 1"), "Busy 20%: Stream 2".to_owned(), format!("Busy {gpu}%: GPU 0")];
        wanted.iter().all(|figure| window.shows(figure))
    };
    assert!(figures(&window, [90, 90]));
    window.clicks(window.point("Stream 1", us(430)), PointerButton::Secondary, 1);
    window.click("Leave Out This Kernel");
    assert!(figures(&window, [30, 50]));
}

#[test]
fn a_thread_is_one_call_stack_whose_wrappers_unfold_and_which_splits_by_kind() {
    let mut window = window(|built| {
        built.host(Kind::Range, "epoch", 1, [0, 400]);
        built.host(Kind::Python, "train.py(10): forward", 1, [10, 300]);
        built.host(Kind::Python, "torch/nn/modules/module.py(1700): _call_impl", 1, [20, 290]);
        built.host(Kind::Operator, "aten::mm", 1, [30, 280]);
        built.host(Kind::Api, "cudaLaunchKernel", 1, [40, 270]);
    });
    assert_eq!(window.names(Role::RowHeader), ["Main thread"]);
    let stack = [0, 1, 2, 3].map(|lane| click_in(&mut window, "Main thread", lane, us(150)).unwrap());
    assert_eq!(stack, ["epoch", "train.py(10): forward", "aten::mm", "cudaLaunchKernel"]);
    window.click("1 wrapper folded");
    assert!(click_in(&mut window, "Main thread", 2, us(150)).unwrap().ends_with("_call_impl"));
    window.clicks(window.point("Main thread", us(0)) - vec2(60.0, 0.0), PointerButton::Secondary, 1);
    window.click("Split by kind");
    let kinds = ["ranges", "Python", "operators", "API"].map(|kind| format!("Main thread · {kind}"));
    assert_eq!(window.names(Role::RowHeader), kinds);
    assert_eq!(click_in(&mut window, &kinds[2], 0, us(150)).unwrap(), "aten::mm");
}

#[test]
fn a_librarys_frame_that_takes_time_itself_is_no_wrapper() {
    let mut window = window(|built| {
        built.host(Kind::Range, "epoch", 1, [0, 9000]);
        built.host(Kind::Python, "queue.py(154): get", 1, [1000, 8000]);
        built.host(Kind::Python, "<built-in method acquire of _thread.lock>", 1, [1010, 7990]);
    });
    assert!(click_in(&mut window, "Main thread", 1, us(4000)).unwrap().contains("acquire"));
}

#[test]
fn a_graph_launch_is_a_bar_over_its_nodes_and_zero_tracks_fold_away() {
    let mut window = window(|built| {
        built.correlation = 5;
        built.host(Kind::Api, "cudaGraphLaunch", 1, [0, 10]);
        built.kernel("first", 0, 7, [100, 200]);
        built.kernel("last", 0, 7, [300, 400]);
        let gpu = built.builder.gpu(1, 0, None);
        for (name, value) in [("Power", 70.0), ("NVLink", 0.0)] {
            built
                .builder
                .series(gpu, name, Unit::Number, SeriesStyle::Sampled)
                .extend([(us(0), value), (us(400), value)]);
        }
    });
    assert_eq!(window.names(Role::RowHeader), ["Graph launches", "Stream 7", "Power", "Main thread · API"]);
    zoom(&mut window, [0, 400]);
    assert_eq!(click_in(&mut window, "Graph launches", 0, us(80)), None);
    assert_eq!(click_in(&mut window, "Graph launches", 0, us(250)).unwrap(), "cudaGraphLaunch");
    window.click("1 idle track");
    assert!(window.names(Role::RowHeader).contains(&"NVLink".to_owned()));
}

#[test]
fn a_cpu_sample_tells_its_stack_and_mpi_has_its_own_colour() {
    let mut window = window(|built| {
        built.host(Kind::Library, "MPI_Allreduce", 1, [0, 400]);
        built.host(Kind::Library, "cublasSgemm", 1, [500, 900]);
        let builder = &mut built.builder;
        let [main, solve] = ["main", "solve"].map(|name| builder.function(Some(name), None));
        let outer = builder.stack(None, main);
        let (stack, thread) = (builder.stack(Some(outer), solve), builder.thread(1, 1));
        builder.push_sample(Sample { time: Some(us(450)), weight: us(10), thread, stack });
    });
    let picture = window.harness.render().unwrap();
    let is_mpi = |time: i64| {
        let point = window.point("library calls", us(time));
        picture[(point.x as u32, point.y as u32)].0 == colors::MPI.to_array()
    };
    assert!(is_mpi(350) && !is_mpi(850) && window.shows("Legend: MPI"));
    window.harness.hover_at(window.point("CPU samples", us(450)));
    window.settle();
    assert!(window.shows("CPU sample at 450 µs\nsolve\nmain"));
}

#[test]
fn the_row_of_steps_measures_a_step_and_the_ruler_needs_no_adding() {
    let mut window = window(|built| {
        for step in 0..40 {
            let start = step * 42_000;
            built.correlation += 1;
            built.host(Kind::Range, "step", 1, [start, start + 41_000]);
            built.host(Kind::Api, "cudaLaunchKernel", 1, [start + 10, start + 20]);
            built.kernel("ampere_sgemm_128x64_nn", 0, 7, [start + 100, start + 40_000]);
        }
    });
    zoom(&mut window, [1_240_000, 1_380_000]);
    for text in ["1.260 s", "1.280 s", "1.300 s", "step #31 · 42.0 ms", "GEMM"] {
        assert!(texts(&window).contains(&text.to_owned()), "{text} in {:?}", texts(&window));
    }
    window.click_at(window.point("Step row", us(1_280_000)));
    assert_eq!(window.view().measured, Some(Span::new(us(1_258_000), us(1_300_000))));
    window.app_mut().document_mut().unwrap().apply(Action::Measure(None));
    zoom(&mut window, [1_240_400, 1_240_540]);
    assert!(texts(&window).contains(&"1.240 500 s".to_owned()), "{:?}", texts(&window));
}

#[test]
fn a_name_loses_what_it_shares_and_keeps_its_end() {
    let list = [
        "nvjet_sm100_tst_256x128_64x4_bz_TNT",
        "nvjet_sm100_tst_256x128_64x4_bz_NNT",
        "aten::mm",
        "aten::add",
        "relax",
    ];
    assert_eq!(names::shared_starts(&list), [32, 32, 6, 6, 0]);
    let mut window = Window::new();
    window.settle();
    let painter = window.harness.ctx.debug_painter();
    let kept = |name: &str, shared: usize, width: f32| {
        let galley = widgets::line(&painter, name, &theme::small());
        let pieces = names::kept_letters(&galley.rows[0].glyphs, shared, width, 10.0);
        pieces.into_iter().map(|piece| &name[piece]).collect::<Vec<_>>().join("…")
    };
    assert_eq!(kept("aten::linear", 6, 45.0), "linear");
    for shared in [0, 32] {
        let text = kept(list[0], shared, 130.0);
        assert!(text.starts_with("nvjet_") && text.contains('…') && text.ends_with("TNT"), "{text}");
    }
    let on_bar = |name: &'static str, shared: usize, width: f32| {
        let galley = widgets::line(&painter, name, &theme::small());
        names::telling_letters(&galley.rows[0].glyphs, shared, width).map(|piece| &name[piece])
    };
    assert_eq!(on_bar("aten::to", 6, 26.0), Some("to"));
    assert_eq!(on_bar("flash_fwd_kernel", 0, 27.0), Some("flash"));
    assert_eq!(on_bar("step 12345678", 5, 30.0), None);
    let ellipsis = widgets::line(&painter, widgets::ELLIPSIS, &theme::small());
    for (width, shared) in (0..220).flat_map(|width| [0, 6, 16, 32, 99].map(|shared| (width as f32, shared))) {
        let fitted = names::elide(widgets::line(&painter, list[0], &theme::small()), shared, width, &ellipsis);
        assert!(fitted.map_or(width < 56.0, |galley| galley.size().x <= width + 0.1), "{width} {shared}");
    }
}

/// CIELAB of a colour as it is seen through a matrix on linear RGB.
fn seen(color: Color32, eye: [[f32; 3]; 3]) -> [f32; 3] {
    let times = |matrix: [[f32; 3]; 3], rgb: [f32; 3]| {
        matrix.map(|row| (0..3).map(|at| row[at] * rgb[at]).sum::<f32>().clamp(0.0, 1.0))
    };
    let linear = egui::Rgba::from(color);
    let to_xyz = [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]];
    let [x, y, z] = times(to_xyz, times(eye, [linear.r(), linear.g(), linear.b()])).map(f32::cbrt);
    [116.0 * y - 16.0, 500.0 * (x - y), 200.0 * (y - z)]
}

#[test]
fn the_classes_stay_apart_for_colour_blind_readers() {
    // Normal sight, and protanopia, deuteranopia and tritanopia after Machado, Oliveira and Fernandes (2009).
    let eyes = [
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ];
    for eye in eyes {
        for (index, first) in KernelClass::ALL.into_iter().enumerate() {
            for &second in &KernelClass::ALL[..index] {
                let [a, b] = [first, second].map(|class| seen(colors::of_class(class), eye));
                let distance = (0..3).map(|at| (a[at] - b[at]).powi(2)).sum::<f32>().sqrt();
                assert!(distance > 12.0, "{first:?} and {second:?} are {distance} apart through {eye:?}");
            }
        }
    }
}
