//! A tour as GeoJSON: the route, and then a point for each stop.

use super::route::Route;
use serde_json::{Value, json};
use std::io::{self, Write};

/// A longitude and a latitude, in degrees.
type Place = [f64; 2];

const ANTIMERIDIAN: f64 = 180.0;
const FULL_CIRCLE: f64 = 360.0;
/// This factor keeps a longitude of exactly 180 on its own side when it is rounded to whole circles.
const JUST_BELOW_ONE: f64 = 1.0 - 1e-15;

pub(super) fn write(route: &Route, out: &mut dyn Write) -> io::Result<()> {
    let instance = route.instance;
    writeln!(out, r#"{{"type":"FeatureCollection","features":["#)?;
    let properties = json!({"name": instance.name, "length": route.length});
    write!(out, "{}", feature(properties, route_geometry(route)))?;
    for (stop, &city) in (1..).zip(route.order) {
        let properties = json!({"stop": stop, "id": instance.ids()[city]});
        let geometry = point(wrapped(instance.map[city]));
        write!(out, ",\n{}", feature(properties, geometry))?;
    }
    writeln!(out, "\n]}}")
}

fn feature(properties: Value, geometry: Value) -> Value {
    json!({"type": "Feature", "properties": properties, "geometry": geometry})
}

fn point(place: Place) -> Value {
    json!({"type": "Point", "coordinates": place})
}

fn route_geometry(route: &Route) -> Value {
    let lines = cut_at_antimeridian(route.line().map(wrapped));
    match lines.as_slice() {
        [line] if line.len() == 1 => point(line[0]),
        [line] => json!({"type": "LineString", "coordinates": line}),
        _ => json!({"type": "MultiLineString", "coordinates": lines}),
    }
}

/// The same place with its longitude within +-180.
fn wrapped([longitude, latitude]: Place) -> Place {
    let circles = (longitude / FULL_CIRCLE * JUST_BELOW_ONE).round();
    [longitude - FULL_CIRCLE * circles, latitude]
}

/// GeoJSON joins points in the plane, so a leg across longitude 180 would circle the globe.
fn cut_at_antimeridian(places: impl Iterator<Item = Place>) -> Vec<Vec<Place>> {
    let mut lines = Vec::new();
    let mut line: Vec<Place> = Vec::new();
    for place in places {
        if let Some(&previous) = line.last()
            && let Some([edge, latitude]) = crossing(previous, place)
        {
            line.push([edge, latitude]);
            lines.push(line);
            line = vec![[-edge, latitude]];
        }
        line.push(place);
    }
    lines.push(line);
    lines
}

/// Where a leg reaches the antimeridian, if its shorter way leads across it.
fn crossing(from: Place, to: Place) -> Option<Place> {
    let [from_longitude, from_latitude] = from;
    let [to_longitude, to_latitude] = to;
    if (to_longitude - from_longitude).abs() <= ANTIMERIDIAN {
        return None;
    }
    let edge = ANTIMERIDIAN.copysign(from_longitude);
    let share = if from_longitude == edge {
        0.0
    } else {
        (edge - from_longitude) / (to_longitude + 2.0 * edge - from_longitude)
    };
    Some([edge, from_latitude + share * (to_latitude - from_latitude)])
}
