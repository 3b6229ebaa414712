//! A latitude with its longitude, compared by the distance between two places.

use super::level::levels;

levels! {
    Equal: "the same point", m = 0.25, u = 0.0002, close = true;
    Metres20: "within 20 m", m = 0.28, u = 0.0002, close = false;
    Metres50: "within 50 m", m = 0.18, u = 0.0005, close = false;
    Metres120: "within 120 m", m = 0.13, u = 0.001, close = false;
    Metres300: "within 300 m", m = 0.08, u = 0.004, close = false;
    Kilometres1: "within 1 km", m = 0.04, u = 0.02, close = false;
    Kilometres5: "within 5 km", m = 0.02, u = 0.1, close = false;
    Kilometres30: "within 30 km", m = 0.01, u = 0.2, close = false;
    Different: "far apart", m = 0.01, u = 0.6741, close = false;
}

const BOUNDS: [(f64, Agreement); 8] = [
    (0.5, Agreement::Equal),
    (20.0, Agreement::Metres20),
    (50.0, Agreement::Metres50),
    (120.0, Agreement::Metres120),
    (300.0, Agreement::Metres300),
    (1e3, Agreement::Kilometres1),
    (5e3, Agreement::Kilometres5),
    (3e4, Agreement::Kilometres30),
];
const EARTH_RADIUS: f64 = 6_371_000.0;

/// A point in space, in metres from the centre of the earth.
pub(crate) struct Position([f64; 3]);

impl Position {
    /// Exports write 0, 0 for a place that is not known.
    pub(super) fn new(latitude: f64, longitude: f64) -> Option<Self> {
        let ((up, across), (east, front)) = (latitude.to_radians().sin_cos(), longitude.to_radians().sin_cos());
        let is_known = latitude != 0.0 || longitude != 0.0;
        is_known.then(|| Self([across * front, across * east, up].map(|share| share * EARTH_RADIUS)))
    }

    /// A hash of the cube of this side, in metres, that holds the point.
    pub(super) fn cell(&self, side: f64) -> u64 {
        let mix = |hash: u64, axis: &f64| {
            (hash.rotate_left(23) ^ (axis / side).floor().to_bits()).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        self.0.iter().fold(side.to_bits(), mix)
    }

    /// At these distances the straight line is as long as the way over the surface.
    pub(super) fn compare(&self, other: &Self) -> Agreement {
        let metres = self.0.iter().zip(other.0).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
        BOUNDS.iter().find(|(bound, _)| metres <= *bound).map_or(Agreement::Different, |(_, level)| *level)
    }
}
