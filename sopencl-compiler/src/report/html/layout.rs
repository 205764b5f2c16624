//! Lays out a graph without cycles from left to right. An edge that skips columns gets a lane through each of them.

use super::shapes::{BOX_HEIGHT, Point};

pub const BOX_WIDTH: i32 = 122;
const COLUMN_PITCH: i32 = BOX_WIDTH + 32;
const GAP: i32 = 9;

pub struct Layout {
    pub size: Point,
    /// The top left corner of each box.
    pub corners: Vec<Point>,
    /// The points that each edge passes.
    pub routes: Vec<Vec<Point>>,
}

/// A box, or a lane.
struct Item {
    column: usize,
    height: i32,
    sources: Vec<usize>,
    middle: i32,
}

/// Each edge leads from a lower number to a higher one.
pub fn lay_out(boxes: usize, edges: &[(usize, usize)]) -> Layout {
    let item = |column, height| Item { column, height, sources: Vec::new(), middle: 0 };
    let mut items: Vec<Item> = columns(boxes, edges).into_iter().map(|column| item(column, BOX_HEIGHT)).collect();
    let mut chain = |&(from, to): &(usize, usize)| {
        let first_lane = items.len();
        items.extend((items[from].column + 1..items[to].column).map(|column| item(column, 0)));
        let chain = Vec::from_iter([from].into_iter().chain(first_lane..items.len()).chain([to]));
        chain.array_windows().for_each(|&[source, next]| items[next].sources.push(source));
        chain
    };
    let chains: Vec<Vec<usize>> = edges.iter().map(&mut chain).collect();

    let last_column = items.iter().map(|item| item.column).max().unwrap_or(0);
    (0..=last_column).for_each(|column| stack(&mut items, column));
    let top = items.iter().map(|item| item.middle - item.height / 2).min().unwrap_or(0);
    let bottom = items.iter().map(|item| item.middle + item.height / 2).max().unwrap_or(0);

    let left = |item: &Item| (item.column as i32 * COLUMN_PITCH, item.middle - top);
    let route = |chain: &Vec<usize>| {
        let sides = chain.iter().map(|&at| left(&items[at])).flat_map(|(x, y)| [(x, y), (x + BOX_WIDTH, y)]);
        sides.take(2 * chain.len() - 1).skip(1).collect()
    };
    Layout {
        size: (last_column as i32 * COLUMN_PITCH + BOX_WIDTH, bottom - top),
        corners: items[..boxes].iter().map(left).map(|(x, y)| (x, y - BOX_HEIGHT / 2)).collect(),
        routes: chains.iter().map(route).collect(),
    }
}

/// Each box as far left as its sources allow.
fn columns(boxes: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut columns = vec![0; boxes];
    let mut edges = edges.to_vec();
    edges.sort_unstable();
    edges.into_iter().for_each(|(from, to)| columns[to] = columns[to].max(columns[from] + 1));
    columns
}

/// Stacks the items of one column in the order of their sources, and as near to those as they can be on average.
fn stack(items: &mut [Item], column: usize) {
    let wish = |item: &Item| {
        item.sources.iter().map(|&source| items[source].middle).sum::<i32>() / item.sources.len().max(1) as i32
    };
    let members = items.iter().enumerate().filter(|(_, item)| item.column == column);
    let mut members: Vec<(i32, usize)> = members.map(|(at, item)| (wish(item), at)).collect();
    members.sort_unstable();
    let mut free = i32::MIN / 2;
    let mut drift = 0;
    for &(wish, at) in &members {
        let half = items[at].height / 2;
        items[at].middle = wish.max(free + half);
        (free, drift) = (items[at].middle + half + GAP, drift + items[at].middle - wish);
    }
    members.iter().for_each(|&(_, at)| items[at].middle -= drift / members.len() as i32);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edge_goes_round_the_box_that_it_skips() {
        let Layout { corners, routes, size } = lay_out(3, &[(0, 1), (1, 2), (0, 2)]);
        let (x, y) = corners[1];
        let (lane_x, lane_y) = routes[2][1];
        assert!(corners[0].0 < x && x < corners[2].0 && lane_x == x);
        assert!(!(y..=y + BOX_HEIGHT).contains(&lane_y) && (0..=size.1).contains(&lane_y));
    }
}
