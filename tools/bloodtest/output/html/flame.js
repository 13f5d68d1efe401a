// SPDX-License-Identifier: GPL-2.0
// The flame graph: callers above, callees below, as wide as their share.
/* global el, plain, percent, count, legend */
/* exported flameGraph */
"use strict";

const ROW_HEIGHT = 20;
// A frame under this share of the view is a pixel at most; zooming reveals it.
const NARROWEST = 0.001;
const NARROWEST_LABEL = 0.025;
const HUES = { user: 18, kernel: 200 };

function flameNode(parent, frame) {
	return { parent, frame, weight: 0, samples: 0, children: new Map() };
}

// A stack is { weight, samples, frames }, and a frame { name, object, kind }.
function flameTree(stacks) {
	const root = flameNode(null, { name: "all", object: null, kind: "root" });

	for (const stack of stacks) {
		let node = root;

		for (const frame of stack.frames) {
			const key = `${frame.name}\0${frame.object}\0${frame.kind}`;

			if (!node.children.has(key))
				node.children.set(key, flameNode(node, frame));
			node = node.children.get(key);
		}
		for (; node; node = node.parent) {
			node.weight += stack.weight;
			node.samples += stack.samples;
		}
	}
	return root;
}

// A function keeps its shade wherever it appears.
function hue(frame) {
	let hash = 0;

	for (const character of frame.name)
		hash = (hash * 31 + character.codePointAt(0)) % 997;
	return HUES[frame.kind] + hash % 26;
}

// The ids of its controls begin with @id.
function flameGraph(stacks, id) {
	const root = flameTree(stacks), nodes = new WeakMap();
	const graph = el("div", { className: "flame" });
	const detail = el("p", { id: `${id}-detail`, className: "faint" });
	const matched = el("span", { id: `${id}-matched`, role: "status" });
	const reset = el("button", { id: `${id}-reset`, className: "control" }, "Reset zoom");
	const search = el("input", { id: `${id}-search`, type: "search",
				     placeholder: "Search functions", ariaLabel: "Search" });
	let focus = root, rows = 0;

	function matches(node) {
		return search.value !== "" && node !== root &&
			plain(node.frame.name).toLowerCase().includes(search.value.toLowerCase());
	}

	// A match below a match adds nothing: no sample counts twice.
	function matchedWeight(node) {
		let sum = 0;

		if (matches(node))
			return node.weight;
		for (const child of node.children.values())
			sum += matchedWeight(child);
		return sum;
	}

	function describe(node) {
		const { name, object } = node.frame;

		return plain(object ? `${name} (${object})` : name) +
			`: ${percent(node.weight / root.weight)}, ${count(node.samples)} ` +
			(node.samples === 1 ? "sample" : "samples");
	}

	function place(node, depth, left, width) {
		const box = el("button", { title: describe(node) }, plain(node.frame.name));

		box.classList.add("frame", node.frame.kind);
		box.classList.toggle("match", matches(node));
		box.classList.toggle("narrow", width < NARROWEST_LABEL);
		box.style.left = `${100 * left}%`;
		box.style.width = `${100 * width}%`;
		box.style.top = `${depth * ROW_HEIGHT}px`;
		if (node.frame.kind in HUES)
			box.style.setProperty("--hue", hue(node.frame));
		nodes.set(box, node);
		graph.append(box);
		rows = Math.max(rows, depth + 1);
		return box;
	}

	function placeTree(node, depth, left) {
		const width = node.weight / focus.weight;

		if (width < NARROWEST)
			return null;

		const box = place(node, depth, left, width);

		for (const key of [...node.children.keys()].sort()) {
			const child = node.children.get(key);

			placeTree(child, depth + 1, left);
			left += child.weight / focus.weight;
		}
		return box;
	}

	function draw() {
		const above = [];

		for (let node = focus.parent; node; node = node.parent)
			above.unshift(node);
		graph.replaceChildren();
		rows = 0;
		above.forEach((node, depth) => place(node, depth, 0, 1).classList.add("ancestor"));

		const box = placeTree(focus, above.length, 0);

		graph.style.height = `${rows * ROW_HEIGHT}px`;
		reset.disabled = focus === root;
		detail.textContent = describe(focus);
		matched.textContent = search.value &&
			`${percent(matchedWeight(root) / root.weight)} of the profile matches`;
		return box;
	}

	// Drawing replaces the box that was clicked; the keyboard keeps its place.
	function zoom(node) {
		focus = node;
		draw().focus({ preventScroll: true });
	}

	graph.onclick = event => nodes.has(event.target) && zoom(nodes.get(event.target));
	graph.onkeydown = event => {
		if (event.key === "Escape")
			zoom(root);
	};
	graph.onmouseover = event => {
		detail.textContent = describe(nodes.get(event.target) || focus);
	};
	reset.onclick = () => zoom(root);
	search.oninput = draw;
	draw();
	return [el("div", { className: "toolbar" }, search, reset, matched,
		   legend(Object.keys(HUES).map(label => ({
			   label, colour: `hsl(${HUES[label] + 13} 62% var(--frame-light))`,
		   })))),
		detail, graph];
}
