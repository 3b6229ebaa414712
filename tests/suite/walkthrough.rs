//! Runs `docs/walkthrough.md`.

use crate::harness::Database;

fn the_walkthrough_ends_with_a_master_table(db: &Database) {
    let (sandbox, mut printed) = (&db.sandbox, String::new());
    sandbox.write("crm.csv", include_str!("../../examples/crm.csv"));
    sandbox.write("billing.csv", include_str!("../../examples/billing.csv"));
    sandbox.write("mailing.csv", include_str!("../../examples/mailing.csv"));
    for block in include_str!("../../docs/walkthrough.md").split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sql", sql) => db.execute(sql),
            ("csv", csv) => sandbox.write("overrides.csv", csv),
            ("yaml", yaml) => sandbox.write("textjoin.yaml", sandbox.read("textjoin.yaml") + yaml),
            ("sh", lines) => {
                for line in lines.lines() {
                    match line.strip_prefix("textjoin ") {
                        Some(arguments) => {
                            printed += sandbox.textjoin_with_env(arguments, &[("DATABASE_URL", &db.url)]).stdout()
                        }
                        None => drop(sandbox.command("sh").args(["-c", line]).assert().success()),
                    }
                }
                db.adopt_stored();
            }
            (language, _) => panic!("a block of {language}"),
        }
    }
    assert!(printed.contains("They are apart") && printed.contains("Clara Novak,crm,C-108,"), "{printed}");
    assert!(sandbox.read("report.html").contains("Okafor") && sandbox.read("master.csv").lines().count() == 14);
    assert!(sandbox.read("last-run.json").contains("\"reclustered_rows\": 3"));
    assert_eq!(
        db.lines("full_name, email_from", "customer_emails WHERE cluster_id < 3 ORDER BY cluster_id"),
        ["Ines Okafor crm", "Daniel Whitcombe mailing"]
    );
    assert_eq!(db.lines("COUNT(*)", "customers_golden"), ["14"]);
    assert_eq!(db.lines("customer", "orders ORDER BY id"), ["C-101", "C-102"]);
}

on_every_database!(the_walkthrough_ends_with_a_master_table);
