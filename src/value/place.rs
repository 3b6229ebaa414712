//! A place on the earth.

const EARTH_RADIUS: f64 = 6_371_000.0;

/// A latitude and a longitude, in degrees.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Place([f64; 2]);

impl Place {
    /// Reads `55.95 -3.19`, `55,95; -3,19`, `(55.95, -3.19)` or `POINT(-3.19 55.95)`.
    pub(crate) fn of(cell: &str) -> Option<Self> {
        let bare = cell.trim_start_matches("POINT").trim_matches(|c| "()[] ".contains(c));
        let (a, b) = bare.split_once([';', ' ']).or_else(|| bare.split_once(',').filter(|_| bare.contains('.')))?;
        let number = |part: &str| part.trim_matches([',', ' ']).replace(',', ".").parse::<f64>().ok();
        let mut degrees = [number(a)?, number(b)?];
        degrees.rotate_left(usize::from(cell.starts_with("POINT")));
        (degrees[0].abs() <= 90.0 && degrees[1].abs() <= 360.0).then_some(Self(degrees))
    }

    /// Exports write 0, 0 for a place that is not known.
    pub(crate) fn is_unknown(cell: &str) -> bool {
        Self::of(cell) == Some(Self([0.0; 2]))
    }

    /// Its point in space, in metres from the centre of the earth.
    pub(crate) fn point(self) -> [f64; 3] {
        let [(up, across), (east, front)] = self.0.map(|degrees| degrees.to_radians().sin_cos());
        [across * front, across * east, up].map(|axis| axis * EARTH_RADIUS)
    }

    /// The length of the straight line between two places that are this many metres apart over the surface.
    pub(crate) fn chord(metres: f64) -> f64 {
        2.0 * EARTH_RADIUS * (metres / (2.0 * EARTH_RADIUS)).min(std::f64::consts::FRAC_PI_2).sin()
    }
}
