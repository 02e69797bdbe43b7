//! A parent with a discriminator, which is a union of itself and the schemas that extend it.

use super::Schemas;
use super::branch::{Branch, assemble};
use super::definition::components;
use super::hint::Hint;
use super::merged::Merged;
use super::tag::{holders, tag_name};
use crate::hash::{HashMap, HashSet};
use crate::ir::types::{Shape, Type};
use crate::normalise::{Node, Schema};

impl<'a> Schemas<'a> {
    /// For a named schema with a discriminator and no branches, the union of the schemas that extend it.
    pub(super) fn family(
        &mut self,
        node: &Node<'a>,
        merged: &Merged<'a>,
        hint: &Hint,
    ) -> Option<Shape> {
        let (head, mut members) = self.members(node, merged)?;
        if self.is_concrete(node, head, merged, &members) {
            members.push(node.clone());
        }
        let (mut branches, mut seen) = (Vec::new(), HashSet::default());
        for member in members {
            if !seen.insert(self.identity(&member)) {
                continue;
            }
            let mut own = self.merge(std::slice::from_ref(&member));
            let is_parent = self.members(&member, &own).is_some();
            let ty = is_parent.then(|| self.base(&member, &own));
            own.references = vec![member.clone()];
            for part in &mut own.parts {
                part.owner = part.owner.take().or(Some(member.key().into()));
            }
            branches.push(Branch {
                whole: own.clone(),
                own,
                ty,
            });
        }
        let inherited = branches.iter().flat_map(|branch| holders(&branch.own));
        let all: Vec<_> = [head].into_iter().chain(inherited).collect();
        let tagging = self.stated_tags(&all, &branches);
        let variants = self.variants(&branches, tagging.as_ref(), hint);
        Some(assemble(variants, tagging.map(|tagging| tagging.property)))
    }

    /// If `node` is a parent, its part that has the discriminator, and the schemas that this chooses among.
    fn members<'m>(
        &mut self,
        node: &Node<'a>,
        merged: &'m Merged<'a>,
    ) -> Option<(&'m Schema<'a>, Vec<Node<'a>>)> {
        let parent = self.identity(node);
        let head = holders(merged)
            .find(|schema| self.identity(&schema.node) == parent)
            .filter(|_| merged.unions.is_empty() && !self.has_stopped())?;
        let mut members: Vec<_> = self
            .mapping(head)
            .into_iter()
            .map(|(_, target)| target)
            .collect();
        members.extend(self.descendants(&head.node));
        self.spend(members.len(), &node.location);
        let has_others = members.iter().any(|member| self.identity(member) != parent);
        has_others.then_some((head, members))
    }

    /// Whether a value can be the parent and nothing more. A mapping of all its heirs says that
    /// it cannot, as does a list of the tag's values, unless either names it.
    fn is_concrete(
        &mut self,
        node: &Node<'a>,
        head: &Schema<'a>,
        merged: &Merged<'a>,
        members: &[Node<'a>],
    ) -> bool {
        let mut mapped = HashSet::default();
        for holder in holders(merged).filter(|holder| tag_name(holder) == tag_name(head)) {
            let mapping = self.mapping(holder);
            mapped.extend(mapping.iter().map(|(_, target)| self.identity(target)));
        }
        let values = self.tag_values(merged, tag_name(head).unwrap_or_default());
        let is_mapped = |member: &Node<'a>| mapped.contains(&self.identity(member));
        match self.name_of(node) {
            _ if is_mapped(node) => true,
            Some(_) if values.is_empty() => !members.iter().all(is_mapped),
            name => name.is_some_and(|name| values.contains(&name)),
        }
    }

    /// The struct of a parent's own properties, since its name is the union's.
    fn base(&mut self, parent: &Node<'a>, merged: &Merged<'a>) -> Type {
        if let Some(id) = self.bases.get(&self.identity(parent)) {
            return Type::Named(*id);
        }
        let hint = self.hint_of(&self.name_of(parent).unwrap_or_else(|| parent.key()));
        let id = self.reserve(&parent.location, hint.property("Base"));
        self.bases.insert(self.identity(parent), id);
        let shape = self.shape(merged, &hint);
        self.settle(id, shape, merged);
        Type::Named(id)
    }

    /// The components that extend `ancestor`, directly or not.
    fn descendants(&mut self, ancestor: &Node<'a>) -> Vec<Node<'a>> {
        let source = self.source;
        let heirs = self.heirs.get_or_insert_with(|| {
            let mut heirs = HashMap::<usize, Vec<Node<'a>>>::default();
            // What is wrong with a component is reported if it is lowered.
            for (_, component) in components(source) {
                let target = component
                    .get("$ref")
                    .and_then(|reference| source.find(&reference));
                let members = target.as_ref().unwrap_or(&component).get("allOf");
                for reference in members
                    .iter()
                    .flat_map(Node::items)
                    .filter_map(|member| member.get("$ref"))
                {
                    if let Some(parent) = source.find(&reference) {
                        heirs
                            .entry(parent.identity())
                            .or_default()
                            .push(component.clone());
                    }
                }
            }
            heirs
        });
        let (mut found, mut seen) = (
            vec![ancestor.clone()],
            HashSet::from_iter([ancestor.identity()]),
        );
        let mut next = 0;
        while let Some(parent) = found.get(next).map(Node::identity) {
            found.extend(
                heirs
                    .get(&parent)
                    .into_iter()
                    .flatten()
                    .filter(|heir| seen.insert(heir.identity()))
                    .cloned(),
            );
            next += 1;
        }
        found.split_off(1)
    }
}
