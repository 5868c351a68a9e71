//! The roofline: each kernel's arithmetic rate against its arithmetic intensity, in FLOP/byte of device memory.

use super::architecture::Architecture;
use super::measured::{self, Measured};
use crate::model::{Level, NameId, Precision, Quantity, Trace};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub name: NameId,
    /// The precision in which most of its operations are.
    pub precision: Precision,
    pub flops_per_byte: f64,
    pub flops_per_second: f64,
}

impl Point {
    /// `None` for a kernel without floating-point work or memory traffic, which has no place on logarithmic axes.
    pub fn of(kernel: Measured<'_>) -> Option<Self> {
        let counts = kernel.ranked(|quantity| if let Quantity::Flops(it) = quantity { Some(it) } else { None });
        let flops: f64 = counts.iter().map(|count| count.1).sum();
        let (bytes, nanoseconds) = (kernel.traffic(Level::Device)?, kernel.duration()?);
        let (name, precision) = (kernel.subject()?.name, counts.first()?.0);
        let point =
            Self { name, precision, flops_per_byte: flops / bytes, flops_per_second: flops / nanoseconds * 1e9 };
        [point.flops_per_byte, point.flops_per_second].iter().all(|it| it.is_finite() && *it > 0.0).then_some(point)
    }
}

/// The limits of the GPU that a kernel ran on, as far as they are known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Roofs {
    pub bytes_per_second: Option<f64>,
    pub flops_per_second: Vec<(Precision, f64)>,
}

impl Roofs {
    /// As measured with the kernel; failing that, from the device's nominal figures.
    pub fn of(kernel: Measured<'_>) -> Self {
        let device = kernel.device();
        let nominal_single = || {
            let (device, lanes) = (device?, Architecture::of(device?)?.fp32_lanes);
            Some(2.0 * f64::from(lanes) * f64::from(device.multiprocessors?) * device.clock_hertz? as f64)
        };
        let peak = |precision| {
            let measured = kernel.quantity(Quantity::PeakFlops(precision));
            let rate = if precision == Precision::Single { measured.or_else(nominal_single) } else { measured };
            Some((precision, rate.filter(|&rate| rate > 0.0)?))
        };
        let nominal_bandwidth = || Some(device?.memory_bytes_per_second? as f64);
        Self {
            bytes_per_second: kernel
                .quantity(Quantity::PeakBandwidth)
                .or_else(nominal_bandwidth)
                .filter(|&it| it > 0.0),
            flops_per_second: Precision::ALL.into_iter().filter_map(peak).collect(),
        }
    }

    /// The highest FLOP/s that a kernel of this intensity could reach.
    pub fn above(&self, point: &Point) -> Option<f64> {
        let peak = self.flops_per_second.iter().find(|roof| roof.0 == point.precision)?.1;
        Some(peak.min(self.bytes_per_second? * point.flops_per_byte))
    }
}

/// A point for each kernel that has one.
pub fn points(trace: &Trace) -> Vec<Point> {
    let kernels = measured::by_name(trace, trace.counters.subject_ids());
    kernels.iter().filter_map(|subjects| Point::of(Measured { trace, subjects })).collect()
}
