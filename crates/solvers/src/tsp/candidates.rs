//! The few cities that are worth going to from each city.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::Cities;

/// Of a city's candidates, those that may go to far neighbours in the triangulation. Without them, the
/// cities of a cluster would list only each other.
const BRIDGES: usize = 8;

impl Cities {
    /// `count` for each city, the nearest first. Where there are too few cities, its own fills the list.
    pub fn candidates(&self, count: usize) -> Vec<u32> {
        let graph = self.metric.in_plane().map(|_| self.triangulation());
        let of = |city: usize| {
            let by_distance =
                |&a: &usize, &b: &usize| self.distance(city, a).total_cmp(&self.distance(city, b));
            let nearest = |mut others: Vec<usize>, count: usize| {
                if count < others.len() {
                    others.select_nth_unstable_by(count, by_distance);
                    others.truncate(count);
                }
                others
            };
            let mut chosen = match &graph {
                Some(graph) => self.widened(city, nearest(graph[city].clone(), BRIDGES), graph, count),
                None => nearest((1..self.len()).map(|ahead| (city + ahead) % self.len()).collect(), count),
            };
            chosen.sort_by(by_distance);
            chosen.resize(count, city);
            chosen.into_iter().map(|other| other as u32)
        };
        (0..self.len()).into_par_iter().flat_map_iter(of).collect()
    }

    /// Each city's neighbours in Delaunay's triangulation.
    fn triangulation(&self) -> Vec<Vec<usize>> {
        let points: Vec<_> = self.points.iter().map(|it| delaunator::Point { x: it[0], y: it[1] }).collect();
        let mut graph = vec![Vec::new(); self.len()];
        let link = |graph: &mut [Vec<usize>], a: usize, b: usize| {
            graph[a].push(b);
            graph[b].push(a);
        };
        for &[a, b, c] in delaunator::triangulate(&points).triangles.as_chunks().0 {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                link(&mut graph, from, to);
            }
        }
        // It leaves out cities that share a spot, and all if they lie on one line.
        let left_out: Vec<bool> = graph.iter().map(Vec::is_empty).collect();
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_by(|&a, &b| points[a].x.total_cmp(&points[b].x).then(points[a].y.total_cmp(&points[b].y)));
        for pair in order.windows(2).filter(|pair| left_out[pair[0]] || left_out[pair[1]]) {
            link(&mut graph, pair[0], pair[1]);
        }
        for neighbours in &mut graph {
            neighbours.sort_unstable();
            neighbours.dedup();
        }
        graph
    }

    /// Adds the nearest other cities. The next nearest is always a neighbour of one of those before it.
    fn widened(&self, city: usize, mut chosen: Vec<usize>, graph: &[Vec<usize>], count: usize) -> Vec<usize> {
        let mut seen = rustc_hash::FxHashSet::from_iter([city]);
        let mut frontier = BinaryHeap::from([Reverse((0, city))]);
        while chosen.len() < count
            && let Some(Reverse((_, next))) = frontier.pop()
        {
            if next != city && !chosen.contains(&next) {
                chosen.push(next);
            }
            // The hub of a wheel has every city for a neighbour.
            let new = graph[next].iter().take(16 * count).filter(|&&other| seen.insert(other));
            frontier.extend(new.map(|&other| Reverse((self.distance(city, other).to_bits(), other))));
        }
        chosen
    }
}
