//! Strongly connected components, by Tarjan's algorithm.

/// The components of the graph in which `needs[node]` are the successors of `node`. Each is sorted,
/// and comes after those that it reaches and otherwise in the order of its nodes.
pub fn strongly_connected(needs: &[Vec<usize>]) -> Vec<Vec<usize>> {
    const DONE: usize = usize::MAX;
    let (mut components, mut stack) = (Vec::new(), Vec::new());
    let mut lowest: Vec<Option<usize>> = vec![None; needs.len()];
    for root in 0..needs.len() {
        // Each frame: a node, its place on the stack, and how many of its successors are visited.
        let mut path: Vec<(usize, usize, usize)> = Vec::new();
        let mut entering = Some(root).filter(|&root| lowest[root].is_none());
        loop {
            if let Some(node) = entering.take() {
                lowest[node] = Some(stack.len());
                path.push((node, stack.len(), 0));
                stack.push(node);
            }
            let Some((node, place, visited)) = path.last_mut() else { break };
            match needs[*node].get(*visited) {
                Some(&need) if lowest[need].is_none() => entering = Some(need),
                Some(&need) => {
                    lowest[*node] = lowest[*node].min(lowest[need]);
                    *visited += 1;
                }
                None => {
                    if lowest[*node] == Some(*place) {
                        let mut component = stack.split_off(*place);
                        component.iter().for_each(|&member| lowest[member] = Some(DONE));
                        component.sort_unstable();
                        components.push(component);
                    }
                    path.pop();
                }
            }
        }
    }
    components
}
