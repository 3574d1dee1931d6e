//! Where a change stands in the new render as the user gave it, since a transform moves lines.

use super::configs::ConfigChange;
use super::effect::{Effect, WorkloadPlan};
use super::reason::{FieldChange, How, Reason, Why};
use crate::error::Place;
use crate::graph::Graph;
use crate::manifest::Object;
use crate::yaml::Route;

/// The first field that the server refuses, or else the name.
pub fn of_workload(plan: &WorkloadPlan, object: &Object) -> Place {
    let reasons = plan.reasons.iter().filter(|_| plan.effect == Effect::Rejected);
    let refused = reasons.filter_map(refused_field).next();
    refused.map_or_else(|| of_name(object), |route| route.nearest(object.root).place())
}

/// `None` unless the server refuses it.
pub fn of_config(change: &ConfigChange, graph: &Graph) -> Option<Place> {
    let name = change.rejected.and(change.new_name.as_deref())?;
    let base = change.key.borrowed();
    let ids = graph.index.named(base.named(name)).chain(graph.index.named(base));
    ids.map(|id| &graph.configs[id].object).find(|it| it.hook().is_none()).map(of_name)
}

fn of_name(object: &Object) -> Place {
    object.metadata("name").unwrap_or(object.root).place()
}

fn refused_field(Reason(why): &Reason) -> Option<Route> {
    Some(match why {
        // The position of a removed item is that of another by now.
        Why::Immutable(FieldChange { route, how: How::Removed }) => {
            Route(route.0.split_last()?.1.to_vec())
        }
        Why::Immutable(FieldChange { route, .. }) => route.clone(),
        Why::SelectsNoPods => Route::of_keys(&["spec", "template", "metadata", "labels"]),
        Why::Contradicts { field, .. } => Route::of_keys(&["spec", field, "rollingUpdate"]),
        Why::DefaultStays { field, .. } => Route::of_keys(&["spec", field, "type"]),
        _ => return None,
    })
}
