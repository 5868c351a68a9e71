//! Sorting, filtering and folding, against the plain way to do each.

use std::cmp::Reverse;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use warpglass::base::{Cancelled, Progress};
use warpglass::table::{Field, Folding, Listing, Ordering, Rows, Sort, Table, Unit};

type Row = (String, Option<i64>, Option<f64>, Option<usize>);

fn table(rows: Vec<Row>) -> Rows<(), Row> {
    type F = Field<(), Row>;
    let columns = vec![
        F::new("name", "Name", Unit::Name, |(), row| row.0.as_str().into()),
        F::new("int", "Int", Unit::Duration, |(), row| row.1.into()),
        F::new("real", "Real", Unit::Number, |(), row| row.2.into()),
    ];
    Rows::new((), rows, columns)
}

fn ordered(table: &Arc<dyn Table>, filter: &str, sort: Option<(&str, bool)>, folding: Folding) -> Vec<usize> {
    let sort = sort.map(|(column, descending)| Sort { column: column.to_owned(), descending });
    let ordering = Ordering { filter: filter.to_owned(), sort, folding, ..Ordering::default() };
    Listing::ordered(Arc::clone(table), &ordering, &Progress::default()).unwrap().rows().collect()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 64, failure_persistence: None, ..Config::default() })]

    #[test]
    fn rows_are_ordered_as_by_a_stable_sort(
        cells in prop::collection::vec(("[abAB]{1,3}", prop::option::of(-3..3i64), prop::option::of(-20..20i32)), 0..40),
        filter in "[aB]{0,2}",
    ) {
        let rows: Vec<Row> = cells.iter().map(|it| (it.0.clone(), it.1, it.2.map(|real| f64::from(real) / 4.0), None)).collect();
        let table: Arc<dyn Table> = Arc::new(table(rows));
        let passing: Vec<usize> = (0..cells.len()).filter(|&row| cells[row].0.to_lowercase().contains(&filter.to_lowercase())).collect();
        for column in ["name", "int", "real"] {
            let key = |&row: &usize| match column {
                "name" => (cells[row].0.to_lowercase(), None),
                "int" => (String::new(), cells[row].1),
                _ => (String::new(), cells[row].2.map(i64::from)),
            };
            let (mut ascending, mut descending) = (passing.clone(), passing.clone());
            // Rows without a value come last both ways.
            ascending.sort_by_key(|row| (key(row).1.is_none(), key(row)));
            descending.sort_by_key(|row| (key(row).1.is_none(), Reverse(key(row))));
            prop_assert_eq!(ordered(&table, &filter, Some((column, false)), Folding::default()), ascending);
            prop_assert_eq!(ordered(&table, &filter, Some((column, true)), Folding::default()), descending);
        }
    }
}

#[test]
fn texts_are_ordered_across_the_chunks_that_threads_take() {
    let name = |row: usize| format!("k{:03}", row * 7919 % 1000);
    let table: Arc<dyn Table> = Arc::new(table((0..150_000).map(|row| (name(row), None, None, None)).collect()));
    let rows = ordered(&table, "", Some(("name", false)), Folding::default());
    assert!(rows.len() == 150_000 && rows.is_sorted_by_key(|&row| (name(row), row)));

    let (progress, sort) = (Progress::default(), Some(Sort { column: "name".to_owned(), descending: false }));
    progress.cancel();
    assert_eq!(Listing::ordered(table, &Ordering { sort, ..Ordering::default() }, &progress).err(), Some(Cancelled));
}

#[test]
fn a_tree_sorts_siblings_folds_and_keeps_the_way_to_a_match() {
    let nodes =
        [("main", 1, None), ("read", 1, Some(0)), ("solve", 2, Some(0)), ("dot", 1, Some(2)), ("idle", 2, None)];
    let rows = nodes.map(|(name, time, parent)| (name.to_owned(), Some(time), None, parent));
    let table: Arc<dyn Table> = Arc::new(table(rows.into()).with_parent(|(), row| row.3));
    let folded = || Folding { is_folded_by_default: true, toggled: [0].into() };
    assert_eq!(ordered(&table, "", Some(("int", true)), Folding::default()), [4, 0, 2, 3, 1]);
    assert_eq!(ordered(&table, "", None, folded()), [0, 1, 2, 4]);
    assert_eq!(ordered(&table, "dot", None, folded()), [0, 2, 3]);
    assert_eq!(ordered(&table, "solve", None, Folding::default()), [0, 2, 3]);
}
