// SPDX-License-Identifier: GPL-2.0
// What each section shows. "report" is the JSON report, and "page" is from html.c.
/* global el, plain, mono, known, percent, duration, bytes, count, bar, legend, table, flameGraph */
/* exported SECTIONS */
"use strict";

const CPU_PARTS = [
	{ label: "user", keys: ["user_ns", "nice_ns"] },
	{ label: "system", keys: ["system_ns"] },
	{ label: "interrupt", keys: ["irq_ns", "softirq_ns"] },
	{ label: "steal", keys: ["steal_ns"] },
].map(part => ({ ...part, colour: `var(--${part.label})` }));
const IOWAIT = { label: "idle on I/O", colour: "var(--iowait)" };
const UNSPLIT = { label: "other busy", colour: "var(--faint)" };
const TONES = { high: "warning", low: "warning", unknown: "note" };

function faint(text) {
	return el("p", { className: "faint" }, plain(text));
}

function notMeasured(reason) {
	return faint(`Not measured: ${reason}.`);
}

function badge(text) {
	return el("span", { className: `badge ${TONES[text] || text}` }, text);
}

function ratio(part, whole) {
	return known(part) && whole ? part / whole : null;
}

function textColumn(title, key, missing = "") {
	return { title, text: true, value: row => row[key], missing: () => missing };
}

function numberColumn(title, key, show) {
	return { title, value: row => row[key], show };
}

function shareColumn(title, key, whole) {
	return { title, value: row => ratio(row[key], whole), show: percent };
}

function usageColumns(report) {
	const { waits } = report.measured;

	return [shareColumn("CPU", "cpu_ns", report.window_ns),
		shareColumn(waits ? "Queued" : "Waited", "wait_ns", report.window_ns),
		...waits ? [shareColumn("Blocked", "blocked_ns", report.window_ns)] : [],
		numberColumn("Read", "read_bytes", bytes),
		numberColumn("Written", "write_bytes", bytes)];
}

function culpritName(culprit) {
	const who = culprit.pid ? `${culprit.comm}[${culprit.pid}]` : culprit.comm;
	const cgroup = who && culprit.cgroup === "/" ? "" : culprit.cgroup;

	return [who, cgroup, culprit.device].filter(part => part).join(" in ");
}

function chainList(chain) {
	return el("ol", { className: "stack" }, chain.map(link => el(
		"li", {}, mono(`${link.comm}[${link.pid}]`),
		plain(` ${link.kind}${link.object ? `: ${link.object}` : ""}`))));
}

function vitalsOf(report, page) {
	return report.vitals.map((vital, i) => ({ ...vital, ...page.vitals[i] }));
}

function findings(report, page) {
	const vitals = vitalsOf(report, page);
	const evidence = ({ name, subject }) => {
		const vital = vitals.find(one => one.name === name && one.subject === subject);

		return `${vital.label} ${vital.result || "not measured"}` +
			(vital.range ? ` (normal ${vital.range})` : "");
	};
	const line = (title, ...parts) =>
		el("p", {}, el("span", { className: "faint" }, `${title}: `), ...parts);
	const card = (tone, summary, ...lines) =>
		el("div", { className: `finding ${TONES[tone] || tone}` },
		   el("p", {}, badge(tone), el("strong", {}, plain(summary))), ...lines);
	const calm = report.verdict === "healthy" || report.verdict === "unknown";

	return [calm && card(report.verdict, page.verdict),
		...report.findings.map(finding => card(
			finding.severity, finding.summary,
			finding.evidence.length &&
				line("Evidence", plain(finding.evidence.map(evidence).join("; "))),
			finding.culprits.length &&
				line("Who", mono(finding.culprits.map(culpritName).join(", "))),
			finding.victims.length &&
				line("Held up", mono(finding.victims.map(culpritName).join(", "))),
			finding.chain.length > 1 && chainList(finding.chain),
			finding.cause && line("Caused by", finding.cause),
			finding.next && line("Next", plain(finding.next))))];
}

function vitalsTable(vitals, options) {
	return table([
		{ title: "Test", text: true, value: row => row.label, show: plain },
		{ title: "Result", value: row => row.value, show: (value, row) => row.result,
		  missing: row => plain(`not measured (${row.reason})`) },
		{ title: "Normal", text: true, value: row => row.range || null, show: plain,
		  missing: () => "" },
		{ title: "Flag", text: true, show: badge, missing: () => "",
		  value: row => row.status in TONES ? row.status : null },
	], vitals, options);
}

function headlines(report, page) {
	return vitalsTable(vitalsOf(report, page).filter(vital => vital.headline), { limit: 30 });
}

function allVitals(report, page) {
	return vitalsTable(vitalsOf(report, page), { filter: true });
}

// Busy time is exact, but its kinds are sampled, and can add up to more or to less.
function cpuParts(cpu) {
	const busy = ratio(cpu.busy_ns, cpu.online_ns);
	const times = CPU_PARTS.map(part => part.keys.reduce((sum, key) => sum + cpu[key], 0));
	const sampled = times.reduce((a, b) => a + b);
	const whole = Math.max(sampled, cpu.busy_ns);

	return [...CPU_PARTS.map((part, i) => ({ ...part, share: busy * times[i] / whole })),
		{ ...UNSPLIT, share: busy * (whole - sampled) / whole },
		{ ...IOWAIT, share: ratio(cpu.iowait_ns, cpu.online_ns) },
	].filter(part => part.share);
}

function cpuBar(cpu) {
	const busy = ratio(cpu.busy_ns, cpu.online_ns);
	const figure = !cpu.online_ns ? "offline" : known(busy) ? percent(busy) : "not measured";
	const words = [figure, cpu.partial && "online in part", cpu.senseless && "senseless times"];

	return el("div", { className: "cpu" }, `CPU ${cpu.cpu}`, bar(cpuParts(cpu)),
		  el("span", { className: "number" }, words.filter(word => word).join(", ")));
}

function balanceSentence({ balance }) {
	if (!known(balance.residual_ns))
		return "The balance was not measured.";
	if (!balance.busy_ns)
		return "The CPUs were never busy.";
	return `${(100 * balance.attributed_ns / balance.busy_ns).toFixed(1)}% of the busy time ` +
		`(${duration(balance.busy_ns)}) is accounted for. ` +
		`The residual is ${duration(balance.residual_ns)}.`;
}

function cpus(report) {
	const lost = Object.entries(report.dropped).filter(([, records]) => records)
		.map(([stream, records]) => `${count(records)} from ${stream}`);

	return [el("div", { className: "cpus" }, report.cpus.map(cpuBar)),
		legend([...CPU_PARTS, UNSPLIT, IOWAIT]),
		el("h3", {}, "Balance"),
		el("p", {}, balanceSentence(report)),
		el("p", {}, !lost.length ? "Nothing was dropped." :
			[badge("warning"), plain(`Records dropped: ${lost.join(", ")}.`)]),
		report.tasks.no_baseline &&
			el("p", {}, `Threads with unknown figures: ${report.tasks.no_baseline}.`),
		known(report.cost_ns) &&
			faint(`This checkup cost ${duration(report.cost_ns)} of CPU.`)];
}

function programs(report) {
	return table([textColumn("Program", "comm"), numberColumn("Processes", "count"),
		      numberColumn("Exited", "nr_exited"), ...usageColumns(report),
		      textColumn("Started by", "parent_comm")],
		     report.programs, { sort: "CPU", limit: 8 });
}

function processState(process) {
	if (process.exit_signal)
		return `signal ${process.exit_signal}`;
	if (process.zombie)
		return "zombie";
	if (process.exited)
		return `exit ${process.exit_status}`;
	return process.nr_blocked ? "blocked" : "";
}

function processes(report) {
	const id = (title, key) => ({ ...numberColumn(title, key, String), id: true });

	const rows = table([id("PID", "pid"), textColumn("Name", "comm"), id("Parent", "ppid"),
		      ...usageColumns(report), numberColumn("RSS", "rss_bytes", bytes),
		      { title: "State", text: true, value: processState, show: plain },
		      textColumn("Hottest", "hottest"), textColumn("Cgroup", "cgroup"),
		      textColumn("Command line", "cmdline")],
		     report.processes, { sort: "CPU", filter: true });

	return [...rows, report.io_reason && faint(`Storage I/O: ${report.io_reason}.`)];
}

function cgroups(report) {
	if (!report.cgroups)
		return [notMeasured(report.cgroups_reason)];
	return [...table([textColumn("Cgroup", "path"), ...usageColumns(report)], report.cgroups,
			 { sort: "CPU", filter: true }),
		faint("Each includes its descendants.")];
}

function missedCpus(event) {
	return event.missed_cpus.map(missed => `CPU ${missed.cpu} (${missed.reason})`).join(", ");
}

function profileGaps(sampling) {
	const lost = count(sampling.lost_samples);

	return [
		sampling.truncated && `The buffers filled: ${lost} later samples are lost.`,
		sampling.overwritten && `${lost} earlier samples were overwritten.`,
		sampling.ended_early && "Sampling ended before the window did.",
		sampling.throttled && "There are fewer samples than the rate should give.",
		sampling.missed_cpus.length && `Not sampled: ${missedCpus(sampling)}.`,
		sampling.unread_files + sampling.unread_mappings &&
			"Some code has no names, since it could not be read without waiting.",
		!sampling.user_symbols && "The recording tool could not name user code.",
	].filter(gap => gap).map(gap => el("p", {}, badge("note"), plain(gap)));
}

function stacksOf({ stacks, frames }) {
	const root = text => ({ name: text === "" ? '""' : text, object: null, kind: "root" });

	return stacks.map(stack => ({
		...stack,
		frames: [root(stack.process), ...stack.cut ? [root("[deeper]")] : [],
			 ...stack.path.split(" ").map(index => frames[index])],
	}));
}

function profile({ sampling }, page) {
	if (sampling.reason)
		return [notMeasured(sampling.reason)];
	if (!sampling.period)
		return [...profileGaps(sampling), faint(`No samples of ${sampling.event}.`)];
	return [...profileGaps(sampling), ...flameGraph(stacksOf(page), "flame"),
		faint(`Samples of ${sampling.event}, with callers above. Click a frame to zoom.`)];
}

function offCpu(report, page) {
	if (!page.off_cpu.stacks.length)
		return null;
	return [...flameGraph(stacksOf(page.off_cpu), "off-cpu"),
		faint("Time asleep, by kind and kernel stack. Idle threads are left out.")];
}

function functions(report) {
	const label = row => row.symbol || (known(row.offset) ? `+0x${row.offset.toString(16)}` :
		"[unknown]");

	if (!report.functions || !report.functions.length)
		return null;
	return table([{ title: "Function", text: true, value: label }, textColumn("File", "object"),
		      shareColumn("Share", "period", report.sampling.period),
		      numberColumn("Samples", "samples")],
		     report.functions, { sort: "Share", filter: true });
}

function counters(report) {
	if (!report.counters)
		return [notMeasured("this checkup has no counters")];
	if (!report.counters.length)
		return [faint("Nothing was counted; --count names events.")];
	return table([
		textColumn("Event", "event"),
		{ title: "Count", value: row => row.unit ? row.amount : row.value,
		  show: (value, row) => plain(`${count(value)} ${row.unit || ""}`),
		  missing: row => plain(`not counted (${row.reason})`) },
		{ title: "Time measured", value: row => ratio(row.measured_percent, 100),
		  show: percent, missing: () => "" },
		{ title: "Left out", text: true, value: row => row.reason ? "" : missedCpus(row),
		  show: plain },
	], report.counters);
}

function stuckGroup(group, i) {
	const never = group.threads.filter(thread => !thread.ran).length;

	return el("details", { open: i < 3 },
		  el("summary", {}, `${count(group.threads.length)} in `, mono(group.waits_in),
		     `, of which ${count(never)} never ran in the window`),
		  el("ul", { className: "stack" },
		     group.stack.map(frame => el("li", {}, mono(frame)))),
		  table([numberColumn("PID", "pid", String), numberColumn("TID", "tid", String),
			 textColumn("Name", "comm"),
			 { title: "Ran", text: true, value: row => row.ran ? "yes" : "no" }],
			group.threads, { limit: 5 }));
}

function stuckTasks({ stuck }) {
	if (stuck.reason)
		return [notMeasured(stuck.reason)];
	return stuck.groups.length ? stuck.groups.map(stuckGroup) :
		[faint("No thread was in uninterruptible sleep.")];
}

function kernelErrors(report) {
	if (!report.kernel_errors || !report.kernel_errors.length)
		return null;
	return table([numberColumn("Age", "age_ns", duration), textColumn("Message", "text")],
		     report.kernel_errors);
}

// Each draws a list of nodes, or null to be left out. Two halves share a row.
const SECTIONS = [
	{ id: "findings", title: "Findings", draw: findings },
	{ id: "vitals", title: "Vitals", draw: headlines, half: true },
	{ id: "cpus", title: "CPUs", draw: cpus, half: true },
	{ id: "profile", title: "Profile", draw: profile },
	{ id: "asleep", title: "Off CPU", draw: offCpu },
	{ id: "programs", title: "Programs", draw: programs },
	{ id: "processes", title: "Processes", draw: processes },
	{ id: "functions", title: "Functions", draw: functions, half: true },
	{ id: "cgroups", title: "Cgroups", draw: cgroups, half: true },
	{ id: "stuck", title: "Stuck tasks", draw: stuckTasks, half: true },
	{ id: "counters", title: "Counters", draw: counters, half: true },
	{ id: "errors", title: "Kernel errors", draw: kernelErrors },
	{ id: "tests", title: "All tests", draw: allVitals },
];
