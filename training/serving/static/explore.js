// The Explore patterns tab. The server draws every pattern, with the renderer of the networks.

import { connectFileInput, createFileForm, fileEvents, listFiles } from "./file_list.js";
import { downloadUrl, postForJson } from "./http.js";

const select = (selector) => document.querySelector(selector);
const scanSelect = select("#scan-select");
const [lag, gain, channelCount] = ["#lag", "#gain", "#channel-count"].map(select);
const MAX_LAG = Number(lag.max);
const valuesByOption = new WeakMap();
let listedFiles = [];
let isDrawing = false;
let isOutdated = false;
let fileName = "";

/** List the scans of the added files, and draw the selected one. */
export async function refreshExplorer() {
  const files = listFiles();
  if (files.length !== listedFiles.length || files.some((file, i) => file !== listedFiles[i])) {
    listedFiles = files;
    await listUploadedScans(files);
  }
  drawPatterns();
}

async function listUploadedScans(files) {
  let result = { scans: [], messages: [] };
  try {
    if (files.length) result = await postForJson("/page/scans", createFileForm());
  } catch (error) {
    result.messages = [error.message];
  }
  if (files !== listedFiles) return;
  const group = select("#uploaded-scans");
  const previousNames = new Set([...group.children].map((option) => option.text));
  const options = result.scans.map((scan) => {
    const option = new Option(scan.name);
    valuesByOption.set(option, scan.values);
    return option;
  });
  group.replaceChildren(...options);
  group.hidden = !options.length;
  const newOption = options.find((option) => !previousNames.has(option.text));
  if (newOption) newOption.selected = true;
  select("#explore-messages").textContent = result.messages.join("\n");
}

/** Request the current patterns. Changes during a request cause one more request, after it. */
async function drawPatterns() {
  lag.max = Math.min(MAX_LAG, channelCount.valueAsNumber - 1);
  for (const slider of [lag, gain, channelCount]) slider.nextElementSibling.value = slider.value;
  isOutdated = true;
  if (isDrawing) return;
  isDrawing = true;
  if (select("#pattern").hidden) select("#explore-status").textContent = "Drawing…";
  while (isOutdated) {
    isOutdated = false;
    try {
      await requestPatterns();
      select("#explore-error").textContent = "";
    } catch (error) {
      select("#explore-error").textContent = error.message;
    }
  }
  select("#explore-status").textContent = "";
  isDrawing = false;
}

async function requestPatterns() {
  const [option] = scanSelect.selectedOptions;
  const request = {
    scan: valuesByOption.get(option) ?? Number(option.value),
    lag: lag.valueAsNumber,
    gain: gain.valueAsNumber,
    channel_count: channelCount.valueAsNumber,
  };
  const { pattern, groups } = await postForJson("/page/patterns", request);
  Object.assign(select("#pattern"), { src: pattern, hidden: false });
  select("#group-patterns").replaceChildren(...groups.map(createFigure));
  select("#download-pattern").disabled = false;
  const scanName = option.text.replaceAll(/[^\p{L}\p{N}]+/gu, "-");
  fileName = `${scanName}-lag${request.lag}-gain${request.gain}-n${request.channel_count}.png`;
}

function createFigure([caption, url]) {
  const figure = document.createElement("figure");
  figure.append(
    Object.assign(new Image(), { src: url, alt: `Dot pattern: ${caption}` }),
    Object.assign(document.createElement("figcaption"), { textContent: caption }),
  );
  return figure;
}

select("#pattern-controls").addEventListener("input", drawPatterns);
select("#download-pattern").addEventListener("click", () => {
  downloadUrl(select("#pattern").src, fileName);
});
connectFileInput(select("#explore-input"));
fileEvents.addEventListener("change", () => {
  if (!select("#explore-tab").hidden) refreshExplorer();
});
