// usage: ledger MILLISECONDS. Nearly all of its time is in library code that is inlined into
// checksum() and tally(), which are themselves inlined into main().
use std::hint::black_box;
use std::time::Instant;

#[inline(always)]
fn checksum(values: &[u64]) -> u64 {
    values.iter().copied().map(black_box).fold(1, u64::wrapping_mul)
}

#[inline(always)]
fn tally(values: &[u64], into: &mut Vec<u64>) {
    into.clear();
    for value in values {
        into.push(black_box(value.rotate_left(7)));
    }
}

fn main() {
    let milliseconds: u128 = std::env::args().nth(1).unwrap().parse().unwrap();
    let (values, mut copies): (Vec<u64>, _) = ((0..100_000).collect(), Vec::new());
    let start = Instant::now();
    while start.elapsed().as_millis() < milliseconds {
        black_box(checksum(&values));
        tally(&values, &mut copies);
    }
}
