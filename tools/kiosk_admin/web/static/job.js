// Shows how far long work has come. For an enrolment, it also sends the camera's pictures.

const PAUSE_MS = 400;
const PICTURE_PAUSE_MS = 100;
const LONG_SIDE_PIXELS = 1280;
const CAMERA_FAULTS = {
  NotAllowedError: "The browser may not use the camera. Allow it beside the address, and reload.",
  NotFoundError: "This computer has no camera. Stop, and upload pictures instead.",
};

const job = document.getElementById("job");
const video = job.querySelector("video");
const canvas = document.createElement("canvas");
const part = (name) => job.querySelector(`[data-part=${name}]`);

function say(name, text) {
  // A screen reader would repeat text that is set again.
  if (part(name).textContent !== text) part(name).textContent = text;
}

async function ask(query, body) {
  const headers = { "X-Token": job.dataset.token, "X-Refresh": "1" };
  const response = await fetch(location.pathname + query, { method: "POST", headers, body });
  return response.ok && !response.redirected ? response.json() : { ended: true };
}

function picture() {
  if (!video?.videoWidth) return null;
  const scale = Math.min(1, LONG_SIDE_PIXELS / Math.max(video.videoWidth, video.videoHeight));
  canvas.width = video.videoWidth * scale;
  canvas.height = video.videoHeight * scale;
  canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.95));
}

async function openCamera() {
  try {
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: 1280 } });
  } catch (error) {
    say("fault", CAMERA_FAULTS[error.name] ?? "The camera did not start. Is another program using it?");
  }
}

function show(report) {
  say("step", report.step || job.dataset.waiting);
  say("advice", report.advice ?? "");
  if (report.total) part("bar").value = report.done / report.total;
  else part("bar").removeAttribute("value");
}

async function follow() {
  for (;;) {
    const report = await ask("", await picture()).catch(() => null);
    if (report?.ended) return report;
    show(report ?? { step: "The office does not answer. Trying again…" });
    await new Promise((resolve) => setTimeout(resolve, video ? PICTURE_PAUSE_MS : PAUSE_MS));
  }
}

part("stop")?.addEventListener("click", () => ask("?stop"));
if (video) openCamera();
const last = await follow();
if (last.is_file) show({ step: "Done. The file is in your downloads.", done: 1, total: 1 });
location.replace(location.pathname);
