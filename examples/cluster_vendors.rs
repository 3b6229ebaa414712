//! Clusters the example vendors: `cargo run --example cluster_vendors`.

use textjoin::{Source, Spec};

fn main() -> Result<(), textjoin::Error> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/vendors.csv");
    let clusters = Spec::new([Source::file(path)?.on(["name"])]).run()?;
    for member in clusters.iter() {
        println!("{:>3}  {}", member.cluster_id, member.row.text);
    }
    Ok(())
}
