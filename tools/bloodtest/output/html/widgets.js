// SPDX-License-Identifier: GPL-2.0
// Elements, numbers, bars and sortable tables. Nothing here knows the report.
/* exported el, plain, mono, known, percent, duration, bytes, count, bar, legend, table */
"use strict";

// Children that are strings become text nodes: no name is ever read as markup.
function el(tag, properties, ...children) {
	const node = Object.assign(document.createElement(tag), properties);

	node.append(...children.flat().filter(child => child));
	return node;
}

// Spells out what would be invisible, or would reorder the text around it.
function plain(text) {
	return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, character => {
		const code = character.charCodeAt(0);

		return (code > 0xff ? "\\u" : "\\x") +
			code.toString(16).padStart(code > 0xff ? 4 : 2, "0");
	});
}

function mono(text) {
	const shown = text === "" ? '""' : plain(text);

	return el("span", { className: "name", title: shown }, shown);
}

function digits(value) {
	const size = Math.abs(value);

	if (size > 0 && size < 0.05)
		return value > 0 ? "<0.1" : ">-0.1";
	return value.toFixed(size >= 99.95 || Number.isInteger(value) ? 0 : 1);
}

function scaled(value, step, units) {
	let i = 0;

	for (; Math.abs(value) >= step && i < units.length - 1; i++)
		value /= step;
	return value ? `${digits(value)} ${units[i]}` : "0";
}

function percent(share) {
	return `${digits(100 * share)}%`;
}

function duration(ns) {
	return scaled(ns, 1000, ["ns", "\u00b5s", "ms", "s"]);
}

function bytes(size) {
	return scaled(size, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

function count(number) {
	return Math.abs(number) < 100 ? digits(number) : Math.round(number).toLocaleString("en-US");
}

function painted(tag, colour) {
	const node = el(tag);

	node.style.background = colour;
	return node;
}

// Each part is { label, colour, share }.
function bar(parts) {
	const title = parts.map(part => `${part.label} ${percent(part.share)}`).join(", ");

	return el("div", { className: "bar", title, role: "img" }, parts.map(part => {
		const node = painted("span", part.colour);

		node.style.width = `${100 * Math.min(Math.max(part.share, 0), 1)}%`;
		return node;
	}));
}

function legend(parts) {
	return el("div", { className: "legend" },
		  parts.map(part => el("span", {}, painted("i", part.colour), part.label)));
}

function known(value) {
	return value !== null && value !== undefined && !Number.isNaN(value);
}

function cell(column, row) {
	const value = column.value(row);
	const node = el("td", { className: column.text ? "" : "number" });

	if (known(value))
		node.append((column.show || (column.text ? mono : count))(value, row));
	else
		node.append(el("span", { className: "faint" },
			       column.missing ? column.missing(row) : "not measured"));
	return node;
}

// What is not known sorts last in both directions: it is neither small nor large.
function comparer(column, sign) {
	const collator = new Intl.Collator("en", { numeric: true });

	return (left, right) => {
		const a = column.value(left), b = column.value(right);

		if (!known(a) || !known(b))
			return known(b) - known(a);
		return sign * (typeof a === "string" ? collator.compare(a, b) : a - b);
	};
}

/*
 * A column is { title, value(row), show(value, row), missing(row), text }, of
 * which the first two are needed. The options are the title of the column to
 * sort by, how many rows to show at first, and whether to offer a filter.
 */
function table(columns, given, { sort, limit = 12, filter = false } = {}) {
	const rows = given.slice(), body = el("tbody");
	const more = el("button", { className: "control more" });
	const search = el("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
	const heads = columns.map(column =>
		el("th", { className: column.text ? "" : "number", scope: "col" },
		   el("button", { onclick: () => sortBy(column) }, column.title)));
	let shown = limit;

	function draw() {
		const wanted = search.value.toLowerCase();
		const kept = rows.filter(row => !wanted || columns.some(column =>
			(column.text || column.id) && known(column.value(row)) &&
			String(column.value(row)).toLowerCase().includes(wanted)));

		body.replaceChildren(...kept.slice(0, shown).map(row =>
			el("tr", {}, columns.map(column => cell(column, row)))));
		more.hidden = kept.length <= shown;
		more.textContent = `Show more (${count(kept.length - shown)} left)`;
	}

	function sortBy(column) {
		const head = heads[columns.indexOf(column)];
		const before = head.getAttribute("aria-sort");
		const rising = before ? before === "descending" : column.text || column.id;

		heads.forEach(other => other.removeAttribute("aria-sort"));
		head.setAttribute("aria-sort", rising ? "ascending" : "descending");
		rows.sort(comparer(column, rising ? 1 : -1));
		draw();
	}

	// In steps, since 50,000 rows at once would freeze the page.
	more.onclick = () => {
		shown += 500;
		draw();
	};
	search.oninput = draw;
	if (sort)
		sortBy(columns.find(column => column.title === sort));
	else
		draw();
	return [filter && search,
		el("div", { className: "scroll" },
		   el("table", {}, el("thead", {}, el("tr", {}, heads)), body)),
		more];
}
