// Shows what the server sends, and decides nothing. Text is only ever set as text.

const SILENCE_MS = 4000; // the server speaks every second
const RETRY_MS = 1000;
const STALE_PICTURE_MS = 2000;

const element = (id) => document.getElementById(id);
let offline, refusal, source, reconnection, staleness;
let drawing = false;

function show(view) {
  Object.assign(document.body.dataset, { mood: view.mood, say: view.say, sign: view.sign });
  for (const part of ["headline", "consent", "note"]) {
    if (element(part).textContent !== view[part]) element(part).textContent = view[part];
  }
}

async function draw({ jpeg, thumb_on_right }) {
  if (drawing) return; // a slow display skips pictures, and never falls behind
  drawing = true;
  try {
    const image = new Image();
    image.src = `data:image/jpeg;base64,${jpeg}`;
    await image.decode();
    const canvas = Object.assign(element("picture"), { width: image.width, height: image.height });
    canvas.getContext("2d").drawImage(image, 0, 0);
  } finally {
    drawing = false;
  }
  if (thumb_on_right !== null) element("outline").classList.toggle("other-hand", thumb_on_right);
  document.body.classList.add("live");
  clearTimeout(staleness);
  staleness = setTimeout(() => document.body.classList.remove("live"), STALE_PICTURE_MS);
}

function reconnectIn(milliseconds) {
  clearTimeout(reconnection);
  reconnection = setTimeout(connect, milliseconds);
}

// EventSource alone gives up after a bad answer, and never notices a server that has frozen.
function connect() {
  source?.close();
  if (refusal || offline) show(refusal || offline);
  reconnectIn(SILENCE_MS);
  source = new EventSource("stream");
  source.onerror = async () => {
    reconnectIn(RETRY_MS);
    refusal = await fetch("refusal").then((answer) => answer.json()).catch(() => null);
    if (refusal) show(refusal);
  };
  const on = (name, handle) =>
    source.addEventListener(name, (event) => {
      reconnectIn(SILENCE_MS);
      handle(JSON.parse(event.data));
    });
  on("greeting", (greeting) => {
    document.documentElement.lang = greeting.language;
    offline = greeting.offline;
    refusal = null;
  });
  on("view", show);
  on("picture", draw);
}

connect();
