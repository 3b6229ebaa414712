//! Seeded values of every column type of each database, and of Arrow.

use std::sync::Arc;

use fastrand::Rng;
use textjoin::arrow_array::*;

use crate::harness::Engine;

pub(crate) const ROWS: usize = 40;

/// A column type, and a generator of its literals.
pub(crate) type Sample = (&'static str, fn(&mut Rng) -> String);

fn pick(rng: &mut Rng, literals: &[&str]) -> String {
    literals[rng.usize(..literals.len())].to_owned()
}

pub(crate) fn text(rng: &mut Rng) -> String {
    let pieces = ["", " ", "007", "1.10", "NULL", "''", "\"", "\\", "\\N", "é", "😀", "\n", ",", "=1+1", "true"];
    format!("'{}'", (0..rng.usize(..4)).map(|_| pick(rng, &pieces)).collect::<String>())
}

fn hex(rng: &mut Rng) -> String {
    (0..rng.usize(..5)).map(|_| format!("{:02x}", rng.u8(..))).collect()
}

pub(crate) fn blob(rng: &mut Rng) -> String {
    format!("X'{}'", hex(rng))
}

fn integer(rng: &mut Rng) -> String {
    [i64::MIN, i64::MAX, 0, rng.i64(..)][rng.usize(..4)].to_string()
}

fn small(rng: &mut Rng) -> String {
    rng.i8(..).to_string()
}

fn decimal(rng: &mut Rng) -> String {
    format!("{}.{:010}", rng.i64(..) >> rng.u32(..64), rng.u32(..) / 10 * 10)
}

fn double(rng: &mut Rng) -> String {
    format!("{:e}", (rng.f64() - 0.5) * 10_f64.powi(rng.i32(-200..200)))
}

fn float(rng: &mut Rng) -> String {
    format!("{:e}", (rng.f32() - 0.5) * 10_f32.powi(rng.i32(-20..20)))
}

fn day(rng: &mut Rng) -> String {
    format!("{}-{:02}-{:02}", rng.u32(1971..2038), rng.u32(1..=12), rng.u32(1..=28))
}

fn clock(rng: &mut Rng) -> String {
    format!("{:02}:{:02}:{:02}.{:06}", rng.u32(4..24), rng.u32(..60), rng.u32(..60), rng.u32(..1_000_000))
}

fn date(rng: &mut Rng) -> String {
    format!("'{}'", day(rng))
}

fn time(rng: &mut Rng) -> String {
    format!("'{}'", clock(rng))
}

fn datetime(rng: &mut Rng) -> String {
    format!("'{} {}'", day(rng), clock(rng))
}

fn uuid(rng: &mut Rng) -> String {
    format!("'{:08x}-0000-4000-8000-{:012x}'", rng.u32(..), rng.u32(..))
}

fn json(rng: &mut Rng) -> String {
    pick(rng, &[r#"'{"b": 1.10, "a": [null, "\\"]}'"#, "'null'", "'[]'", r#"'"007"'"#])
}

/// A value of any of SQLite's classes, which a column of any type may hold.
pub(crate) fn anything(rng: &mut Rng) -> String {
    [text, blob, integer, double, date, small][rng.usize(..6)](rng)
}

pub(crate) const POSTGRES: &[Sample] = &[
    ("boolean", |rng| rng.bool().to_string()),
    ("smallint", small),
    ("integer", small),
    ("bigint", integer),
    ("numeric(30,10)", decimal),
    ("numeric", decimal),
    ("numeric", |rng| pick(rng, &["'NaN'", "1.10", "1e60", "1e-50"])),
    ("real", float),
    ("double precision", double),
    ("double precision", |rng| pick(rng, &["'NaN'", "'Infinity'", "'-Infinity'", "'-0'"])),
    ("money", small),
    ("text", text),
    ("varchar(20)", text),
    ("char(20)", text),
    ("name", text),
    ("bytea", |rng| format!("'\\x{}'", hex(rng))),
    ("date", date),
    ("date", |rng| pick(rng, &["'infinity'", "'0044-03-15 BC'", "'12345-01-01'"])),
    ("time", time),
    ("timetz", |rng| format!("'{}+05:30'", clock(rng))),
    ("timestamp", datetime),
    ("timestamp(2)", datetime),
    ("timestamptz", |rng| format!("'{} {}-08'", day(rng), clock(rng))),
    ("interval", |rng| format!("'{} months {} days {}'", small(rng), small(rng), clock(rng))),
    ("uuid", uuid),
    ("json", json),
    ("jsonb", json),
    ("bit(4)", |rng| format!("B'{:04b}'", rng.u8(..16))),
    ("varbit", |rng| pick(rng, &["B''", "B'0010'"])),
    ("inet", |rng| pick(rng, &["'192.0.2.1'", "'2001:db8::/32'"])),
    ("cidr", |_| "'192.0.2.0/24'".into()),
    ("macaddr", |_| "'08:00:2b:01:02:03'".into()),
    ("point", |rng| format!("'({},{})'", double(rng), small(rng))),
    ("int4range", |rng| pick(rng, &["'empty'", "'[1,)'"])),
    ("tsvector", |rng| pick(rng, &["''", "'a:1 b'"])),
    ("integer[]", |rng| pick(rng, &["'{}'", "'{{1,NULL},{3,4}}'"])),
    ("text[]", |rng| format!("ARRAY[{}, NULL]", text(rng))),
    ("mood", |rng| pick(rng, &["'sad'", "''"])),
    ("amount", decimal),
    ("pair", |rng| format!("ROW({}, {})", small(rng), text(rng))),
];
pub(crate) const POSTGRES_TYPES: &str =
    "CREATE TYPE mood AS ENUM ('sad', ''); CREATE DOMAIN amount AS numeric(30,10); CREATE TYPE pair AS (a int, b text)";

pub(crate) const MYSQL: &[Sample] = &[
    ("boolean", small),
    ("tinyint", small),
    ("smallint", small),
    ("mediumint", small),
    ("int(5) zerofill", |rng| rng.u16(..).to_string()),
    ("bigint", integer),
    ("bigint unsigned", |rng| rng.u64(..).to_string()),
    ("decimal(30,10)", decimal),
    ("decimal(65,30)", decimal),
    ("float", float),
    ("double", double),
    ("bit(1)", |rng| rng.u8(..2).to_string()),
    ("bit(64)", |rng| rng.u64(..).to_string()),
    ("char(20)", text),
    ("varchar(20)", text),
    ("varchar(20) CHARACTER SET latin1", |rng| pick(rng, &["'é'", "''"])),
    ("tinytext", text),
    ("longtext", text),
    ("binary(4)", blob),
    ("varbinary(4)", blob),
    ("blob", blob),
    ("enum('2','1','it''s')", |rng| pick(rng, &["'1'", "'2'", "'it''s'"])),
    ("set('a','b')", |rng| pick(rng, &["''", "'a,b'"])),
    ("date", date),
    ("date", |rng| pick(rng, &["'0000-00-00'", "'2020-00-00'", "'9999-12-31'"])),
    ("time(6)", time),
    ("time", |rng| pick(rng, &["'-838:59:59'", "'100:00:00'"])),
    ("datetime(6)", datetime),
    ("datetime", |_| "'0000-00-00 00:00:00'".into()),
    ("timestamp(6) NULL", datetime),
    ("timestamp NULL", |_| "'0000-00-00 00:00:00'".into()),
    ("year", |rng| pick(rng, &["0", "1901", "2155"])),
    ("json", json),
    ("point", |rng| format!("POINT({}, {})", double(rng), small(rng))),
];
pub(crate) const MARIADB: &[Sample] = &[("inet6", |_| "'2001:db8::1'".into())];

pub(crate) const SQLITE: &[Sample] = &[
    ("", anything),
    ("INTEGER", anything),
    ("REAL", anything),
    ("TEXT", anything),
    ("VARCHAR(9)", text),
    ("BLOB", anything),
    ("NUMERIC", anything),
    ("DECIMAL(10,2)", decimal),
    ("BOOLEAN", small),
    ("DATE", anything),
    ("DATETIME", datetime),
    ("REAL", |rng| pick(rng, &["9e999", "-9e999", "2.0"])),
];

/// A column of Arrow, the start of its type in SQLite, Postgres and MySQL, and an SQL literal for each of its values.
pub(crate) type Case = (ArrayRef, [&'static str; 3], Vec<String>);

fn case<T: Clone, A: Array + From<Vec<Option<T>>> + 'static>(
    rng: &mut Rng,
    types: [&'static str; 3],
    finish: fn(A) -> A,
    value: impl Fn(&mut Rng) -> (T, String),
) -> Case {
    let (values, literals): (Vec<_>, Vec<_>) = (0..ROWS).map(|row| (row % 5 != 4).then(|| value(rng)).unzip()).unzip();
    let literals = literals.into_iter().map(|literal: Option<String>| literal.unwrap_or("NULL".into()));
    (Arc::new(finish(A::from(values))), types, literals.collect())
}

pub(crate) fn arrow_cases(engine: Engine) -> Vec<Case> {
    fn plain<T: ToString>(value: T) -> (T, String) {
        let literal = value.to_string();
        (value, literal)
    }
    fn quoted<T: ToString>(value: T) -> (T, String) {
        let literal = format!("'{}'", value.to_string());
        (value, literal)
    }
    let moment = |rng: &mut Rng| {
        let literal = format!("{} {}1", day(rng), &clock(rng)[..14]);
        (format!("{literal}Z").parse::<jiff::Timestamp>().unwrap().as_microsecond(), format!("'{literal}'"))
    };
    let (rng, texts) = (&mut Rng::with_seed(11), ["TEXT", "text", "longtext"]);
    vec![
        case::<_, BooleanArray>(rng, ["BOOLEAN", "boolean", "tinyint(1)"], |a| a, |rng| plain(rng.bool())),
        case::<_, Int8Array>(rng, ["BIGINT", "smallint", "tinyint"], |a| a, |rng| plain(rng.i8(..))),
        case::<_, Int16Array>(rng, ["BIGINT", "smallint", "smallint"], |a| a, |rng| plain(rng.i16(..))),
        case::<_, Int32Array>(rng, ["BIGINT", "integer", "int"], |a| a, |rng| plain(rng.i32(..))),
        case::<_, Int64Array>(rng, ["BIGINT", "bigint", "bigint"], |a| a, |rng| plain(rng.i64(..))),
        case::<_, UInt32Array>(rng, ["BIGINT", "bigint", "int"], |a| a, |rng| plain(rng.u32(..))),
        case::<_, UInt64Array>(rng, ["TEXT", "numeric(20,0)", "bigint"], |a| a, |rng| quoted(rng.u64(..))),
        case::<_, Float32Array>(rng, ["REAL", "real", "float"], |a| a, |rng| plain(f32::from(rng.i16(..)) / 4.0)),
        case::<_, Float64Array>(
            rng,
            ["REAL", "double", "double"],
            |a| a,
            |rng| {
                let literal = format!("{:e}", (rng.f64() - 0.5) * 10_f64.powi(rng.i32(-90..90)));
                (literal.parse().unwrap(), literal)
            },
        ),
        case::<_, Float64Array>(
            rng,
            ["TEXT", "double", "longtext"],
            |a| a,
            |rng| quoted([f64::NAN, 1.5][rng.usize(..2)]),
        ),
        case::<_, Decimal128Array>(
            rng,
            ["DECIMAL(9,2)", "numeric(9,2)", "decimal(9,2)"],
            |a| a.with_precision_and_scale(9, 2).unwrap(),
            |rng| {
                let cents = rng.i128(0..1_000_000_000);
                (-cents, format!("-{}.{:02}", cents / 100, cents % 100))
            },
        ),
        case::<_, Decimal128Array>(
            rng,
            ["TEXT", "numeric(38,10)", "decimal(38,10)"],
            |a| a,
            |rng| {
                let (digits, one) = (rng.i128(0..10_i128.pow(38)), 10_i128.pow(10));
                (digits, format!("'{}.{:010}'", digits / one, digits % one))
            },
        ),
        case::<_, StringArray>(rng, texts, |a| a, |rng| quoted(pick(rng, &["", "1.10", "007", "\\", "😀", " "]))),
        case::<&[u8], BinaryArray>(
            rng,
            ["BLOB", "bytea", "longblob"],
            |a| a,
            |rng| {
                let (bytes, hex) = [(&b""[..], ""), (b"ab", "6162"), (b"\0\xff", "00ff")][rng.usize(..3)];
                (bytes, if engine == Engine::Postgres { format!("'\\x{hex}'") } else { format!("X'{hex}'") })
            },
        ),
        case::<_, Date32Array>(
            rng,
            ["DATE", "date", "date"],
            |a| a,
            |rng| {
                let (micros, literal) = moment(rng);
                ((micros / 86_400_000_000) as i32, format!("{}'", &literal[..11]))
            },
        ),
        case::<_, Time64MicrosecondArray>(
            rng,
            ["TIME", "time without", "time(6)"],
            |a| a,
            |rng| {
                let (micros, literal) = moment(rng);
                (micros % 86_400_000_000, format!("'{}", &literal[12..]))
            },
        ),
        case::<_, TimestampMicrosecondArray>(rng, ["TIMESTAMP", "timestamp without", "datetime(6)"], |a| a, moment),
        case::<_, TimestampMicrosecondArray>(
            rng,
            ["TIMESTAMP", "timestamp with ", "datetime(6)"],
            |a| a.with_timezone("+05:30"),
            moment,
        ),
        case::<_, TimestampNanosecondArray>(
            rng,
            texts,
            |a| a,
            |rng| {
                let (micros, literal) = moment(rng);
                (micros * 1000 + 7, format!("{}007'", literal.trim_end_matches('\'')))
            },
        ),
    ]
}
