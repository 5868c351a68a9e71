//! What is worked out in a way that suits millions of events, against the plain way.

use std::collections::BTreeMap;

use proptest::prelude::*;
use warpglass::analysis::execution::share_out;
use warpglass::analysis::time::spans;
use warpglass::base::sparse::SparseList;
use warpglass::base::{Nanos, Span, sort};
use warpglass::model::{Builder, EventId, Kind, Record, SourceId, Trace};

use crate::databases::export;
use crate::support::{load, warpglass};

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn lists_that_overlap_are_sorted_stably(lists in prop::collection::vec((1..20_000u32, 0..5000u32, 1..200u32), 1..6)) {
        let keys = lists.iter().flat_map(|&(count, first, disorder)| {
            (0..count).map(move |index| first + index * 5000 / count + index * 7919 % disorder)
        });
        let items: Vec<(u32, usize)> = keys.zip(0..).collect();
        let (mut right, mut together, mut alone) = (items.clone(), items.clone(), items);
        right.sort();
        sort::nearly_sorted(&mut together, |item| item.0);
        sort::nearly_sorted_on_this_thread(&mut alone, |item| item.0);
        prop_assert!(together == right && alone == right);
    }

    /// Few events leave few slots for recent calls, so that numbers push each other out.
    #[test]
    fn work_has_the_last_call_with_its_number_before_it_or_else_the_first_after(
        events in prop::collection::vec((any::<bool>(), 1..4u64, 0..4u32, 0..3u32), 1..60),
    ) {
        let events: Vec<_> = events.into_iter().map(|(is_call, pid, low, high)| (is_call, pid, low + (high << 20))).collect();
        let mut builder = Builder::new(SourceId(0));
        for (start, &(is_call, pid, correlation)) in (0..).step_by(10).zip(&events) {
            let (kind, place) =
                if is_call { (Kind::Api, builder.thread(pid, 1)) } else { (Kind::Kernel, builder.gpu(pid, 0, Some(7))) };
            let record = Record { correlation, ..Record::new(kind, builder.name("work"), place) };
            builder.push(record, Nanos(start), Nanos(start + 5));
        }
        let trace = Trace::from_builders(vec![builder]).unwrap();
        for (index, &(is_call, pid, number)) in events.iter().enumerate() {
            let is_cause = |other: &usize| !is_call && number != 0 && events[*other] == (true, pid, number);
            let cause = (0..index).rfind(is_cause).or((index..events.len()).find(is_cause));
            prop_assert_eq!(trace[EventId::from_index(index)].parent, cause.map(EventId::from_index));
        }
    }

    /// Spans of no length, and spans that touch, are among them.
    #[test]
    fn a_difference_has_the_moments_of_one_set_that_the_other_lacks(
        sets in prop::array::uniform2(prop::collection::vec((0..4i64, 0..9i64), 0..30)),
    ) {
        let [mut own, other] = sets.map(|steps| {
            let mut end = 0;
            let mut next = |(gap, length)| Span::new(Nanos(end + gap), Nanos({ end += gap + length; end }));
            steps.into_iter().map(&mut next).collect::<Vec<_>>()
        });
        let moments = |set: &[Span]| set.iter().flat_map(|span| span.start.0..span.end.0).collect::<Vec<_>>();
        let right: Vec<i64> = moments(&own).into_iter().filter(|moment| !moments(&other).contains(moment)).collect();
        let difference = spans::difference(&own, &other);
        prop_assert_eq!(moments(&difference), right);
        prop_assert!(difference.iter().all(|span| span.start < span.end));
        spans::subtract(&mut own, &other);
        prop_assert_eq!(own, difference);
    }

    #[test]
    fn a_sparse_list_is_a_map(map in prop::collection::btree_map(0..700usize, any::<u8>(), 0..300)) {
        let mut list = SparseList::default();
        for (&index, &value) in &map {
            list.push(index, value);
        }
        prop_assert!((0..800).all(|index| list.get(index) == map.get(&index).copied()));
    }

    #[test]
    fn any_number_of_kernels_share_each_moment_evenly(mut work in prop::collection::vec((0..100i64, 0..100i64), 1..150)) {
        const TICK: i64 = 1_000_000;
        work.sort();
        let span = |start: i64, end: i64| Span::new(Nanos(start * TICK), Nanos(end * TICK));
        let (parts, mut shares) = ([(10, 70), (70, 90), (120, 180)], BTreeMap::new());
        let spans = work.iter().enumerate().map(|(index, it)| (span(it.0, it.0 + it.1), EventId::from_index(index)));
        share_out(spans, parts.into_iter().map(|(start, end)| span(start, end)), |part, id, time| {
            assert!(shares.insert((part, id.index()), time.0).is_none());
        });
        let (mut right, mut busy) = (BTreeMap::<_, f64>::new(), 0);
        for (part, &(start, end)) in parts.iter().enumerate() {
            for tick in start..end {
                let running: Vec<usize> = (0..work.len()).filter(|&it| (work[it].0..work[it].0 + work[it].1).contains(&tick)).collect();
                busy += if running.is_empty() { 0 } else { TICK };
                for &index in &running {
                    *right.entry((part, index)).or_default() += TICK as f64 / running.len() as f64;
                }
            }
        }
        prop_assert_eq!(shares.values().sum::<i64>(), busy);
        prop_assert!(shares.keys().eq(right.keys()));
        // Each tick leaves a remainder of less than a nanosecond for each kernel, and one kernel can get them all.
        prop_assert!(shares.values().zip(right.values()).all(|(&ours, right)| (ours as f64 - right).abs() < 150.0 * 60.0));
    }
}

/// The sizes of the numbers vary too, and with them the layout of a row: there are more layouts than a reader keeps.
#[test]
fn rows_that_differ_in_one_column_keep_their_own_values() {
    const SIZES: [u32; 5] = [0, 1, 100, 30_000, 8_000_000];
    const COLUMNS: [&str; 6] = ["gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ"];
    let shape_of = |row: usize| -> [u32; 6] {
        std::array::from_fn(|column| SIZES[row / 2 / 5usize.pow(column as u32) % 5] + u32::from(row % 13 == column))
    };
    let (folder, rows) = (tempfile::tempdir().unwrap(), 0..2 * 5usize.pow(6));
    let mut sql: String =
        COLUMNS.map(|it| format!("ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD {it};")).concat() + "BEGIN;";
    for row in rows.clone() {
        let (start, shape) = (1000 + 10 * row, shape_of(row).map(|size| size.to_string()).join(","));
        sql +=
            &format!("INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({start}, {start} + 5, 1, {row}, 0, 0, {shape});");
    }
    let trace = load(&export(folder.path(), &(sql + "COMMIT;")));
    let read = trace.events().map(|event| (event.correlation as usize, trace.launch(event).unwrap()));
    assert!(
        read.map(|(row, it)| (row, [it.grid, it.block].concat())).eq(rows.map(|row| (row, shape_of(row).to_vec())))
    );
}

#[test]
fn of_two_runs_that_are_read_side_by_side_the_first_bad_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let good = export(folder.path(), "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1, 2, 1, 1, 0, 0);");
    let [first, second] = ["first.sqlite", "second.sqlite"].map(|name| folder.path().join(name));
    for bad in [&first, &second] {
        std::fs::write(bad, "").unwrap();
    }
    for (a, b, named) in [(&first, &second, &first), (&first, &good, &first), (&good, &second, &second)] {
        let output = warpglass(&[&"compare", a, b]);
        assert_eq!(output.status.code(), Some(2));
        assert_eq!(
            String::from_utf8(output.stderr).unwrap(),
            format!("warpglass: {}: the file is empty\n", named.display())
        );
    }
}

#[test]
fn events_are_selected_across_the_chunks_that_threads_share_out() {
    let mut builder = Builder::new(SourceId(0));
    let record = Record::new(Kind::Slice, builder.name("work"), builder.thread(1, 1));
    for start in 0..140_000 {
        builder.push(record, Nanos(start), Nanos(start + 1));
    }
    let trace = Trace::from_builders(vec![builder]).unwrap();
    let right: Vec<EventId> = (0..140_000).step_by(3).map(EventId::from_index).collect();
    assert_eq!(trace.select(|event| event.start.0 % 3 == 0), right);
}
