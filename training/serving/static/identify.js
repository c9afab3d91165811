// The Identify tab: the list of results, and the selected specimen's summary and case report.

import { createFileForm, fileEvents, showFileMessages } from "./file_list.js";
import { downloadBlob, postForJson, postRequest } from "./http.js";

const select = (selector) => document.querySelector(selector);
const form = select("#case-form");
const status = select("#identify-status");
const resultList = select("#result-list");

// An edit of the files replaces this object, so that late responses are discarded.
let state = createState();

function createState() {
  return { results: null, selectedIndex: 0, reports: new Map() };
}

function createCaseForm() {
  const body = createFileForm();
  for (const [name, value] of new FormData(form)) body.append(name, value);
  return body;
}

function clearResults() {
  state = createState();
  resultList.replaceChildren();
  for (const id of ["#identify-status", "#identify-error", "#result-error", "#result-notes"]) {
    select(id).textContent = "";
  }
  select("#results-placeholder").hidden = false;
  select("#downloads").hidden = select("#specimen").hidden = true;
}

async function identifySpecimens(event) {
  event.preventDefault();
  clearResults();
  const requestState = state;
  status.textContent = "Working…";
  try {
    const results = await postForJson("/page/identify", createCaseForm());
    if (state === requestState) showResults(results);
  } catch (error) {
    if (state !== requestState) return;
    status.textContent = "";
    select("#identify-error").textContent = error.message;
  }
}

function formatCount(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function showResults(results) {
  showFileMessages(results.file_messages);
  status.textContent = "";
  if (!results.specimens.length) {
    select("#identify-error").textContent = "No file could be used. See the message beside each.";
    return;
  }
  state.results = results;
  const unusedCount = results.file_messages.filter(Boolean).length;
  const notes = [`${formatCount(results.specimens.length, "specimen")}.`, ...results.notes];
  if (unusedCount) notes.push(`${formatCount(unusedCount, "file")} not used: see the file list.`);
  select("#result-notes").textContent = notes.join(" ");
  resultList.replaceChildren(...results.specimens.map(createResultItem));
  resultList.hidden = results.specimens.length === 1;
  select("#results-placeholder").hidden = true;
  select("#downloads").hidden = false;
  selectSpecimen(0);
  select("#results-heading").focus({ preventScroll: true });
  select("#results").scrollIntoView();
}

function createResultItem(specimen, index) {
  const item = select("#result-template").content.children[0].cloneNode(true);
  item.querySelector(".result-name").textContent = specimen.name;
  item.querySelector(".result-headline").textContent = specimen.headline;
  const badge = item.querySelector(".badge");
  badge.textContent = specimen.label;
  badge.classList.add(specimen.status);
  item.querySelector("button").addEventListener("click", () => selectSpecimen(index));
  return item;
}

/** Return the promise of the selected specimen's summary and report, which is cached. */
function loadReport() {
  const { reports, selectedIndex } = state;
  if (!reports.has(selectedIndex)) {
    const promise = postForJson(`/page/reports/${selectedIndex}`, createCaseForm());
    promise.catch(() => reports.delete(selectedIndex));
    reports.set(selectedIndex, promise);
  }
  return reports.get(selectedIndex);
}

async function selectSpecimen(index) {
  const requestState = state;
  const { name, headline } = state.results.specimens[index];
  const summary = select("#specimen-summary");
  state.selectedIndex = index;
  resultList.querySelectorAll("button").forEach((button, buttonIndex) => {
    button.ariaCurrent = buttonIndex === index ? "true" : null;
  });
  select("#specimen").hidden = false;
  select("#specimen-name").textContent = `Specimen ${name}`;
  summary.textContent = `${headline}. Drawing the evidence…`;
  await reportErrors(async () => {
    const report = await loadReport();
    // The server has escaped all text in this HTML.
    if (state === requestState && state.selectedIndex === index) summary.innerHTML = report.summary;
  });
}

async function reportErrors(action) {
  select("#result-error").textContent = "";
  try {
    await action();
  } catch (error) {
    select("#result-error").textContent = error.message;
  }
}

async function printReport() {
  const { report } = await loadReport();
  select("#print-frame")?.remove();
  const frame = document.createElement("iframe");
  Object.assign(frame, { id: "print-frame", title: "Case report", tabIndex: -1, srcdoc: report });
  frame.addEventListener("load", () => frame.contentWindow.print());
  document.body.append(frame);
}

async function downloadReport() {
  const { report, file_name: fileName } = await loadReport();
  downloadBlob(new Blob([report], { type: "text/html" }), fileName);
}

async function downloadArchive() {
  const response = await postRequest("/page/archive", createCaseForm());
  downloadBlob(await response.blob(), "case-reports.zip");
}

function downloadCsv() {
  downloadBlob(new Blob([state.results.csv], { type: "text/csv" }), "predictions.csv");
}

/** Run `action` on a click, and ignore further clicks until it ends. */
function connectButton(selector, action) {
  const button = select(selector);
  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await reportErrors(action);
    button.ariaBusy = null;
  });
}

form.addEventListener("submit", identifySpecimens);
fileEvents.addEventListener("change", clearResults);
// The case details affect the reports, but not the results.
select("#case-fields").addEventListener("input", () => state.reports.clear());
connectButton("#print-report", printReport);
connectButton("#download-report", downloadReport);
connectButton("#download-archive", downloadArchive);
connectButton("#download-csv", downloadCsv);
