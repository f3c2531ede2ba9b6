// Where to report, and as which run: from the options, the page's query and the browser.
import { Message } from "./message.js";

const textFields = /** @type {const} */ ([
  ["id", 1],
  ["game", 2],
  ["build", 3],
  ["branch", 5],
  ["commit", 6],
  ["buildConfig", 7],
  ["kind", 8],
  ["device", 9],
  ["machine", 10],
  ["scenario", 12],
  ["config", 13],
  ["match", 16],
]);
const maxRunBytes = 32 << 10;
const batchesPath = "/api/v1/batches";

export class Config {
  #options;
  #startedMS;
  #warned = new Set();
  /** Empty if nothing is to be reported. */
  url = "";
  /** The encoded run, which opens every batch. */
  run = new Uint8Array();

  /** @param {import("./types.js").Options} given */
  constructor(given) {
    const query = new URLSearchParams(globalThis.location?.search);
    const inExperiment = Boolean(query.get("TELEMD_RUN_ID"));
    // Anyone can write a link, so a game must ask for its query to be obeyed.
    const options = inExperiment && given.experiments === true ? withExperiment(given, query) : given;
    const random = crypto.getRandomValues(new BigUint64Array(1))[0];
    this.id = options.id || `r-${random.toString(36)}`;
    this.#options = { ...options, id: this.id, device: options.device || "browser" };
    this.token = options.token ?? "";
    this.bufferBytes = options.bufferBytes || 32 << 20;
    this.onError = options.onError ?? ((message) => console.warn(`telemd: ${message}`));
    // A game that connects as its page loads has that load as its first frame.
    this.startClock = globalThis.document?.readyState === "complete" ? performance.now() : 0;
    this.#startedMS = Date.now() - (performance.now() - this.startClock);
    if (inExperiment && options === given) {
      this.warn("the TELEMD_ parameters of this address are ignored; a build for experiments passes experiments: true");
    }
    if (!options.server) return;
    const problem = this.#check(options.server);
    if (problem) this.warn(`${problem}. Nothing is reported.`);
  }

  /** @param {string} server */
  #check(server) {
    if (!globalThis.document) return "connect needs a page, and this is a worker or a server";
    if (!/^https?:\/\/[^/]/.test(server))
      return `server is "${server}"; write an address such as http://127.0.0.1:7470`;
    for (const field of /** @type {const} */ (["id", "game"])) {
      const value = this.#options[field] ?? "";
      if (!/^[\w-]{1,64}$/.test(value)) return `${field} is "${value}"; use 1 to 64 letters, digits, _ or -`;
    }
    const probe = document.createElement("canvas").getContext("webgl");
    this.describeGPU(probe);
    probe?.getExtension("WEBGL_lose_context")?.loseContext();
    if (this.run.length > maxRunBytes) return "the labels and settings take over 32 KiB";
    this.url = server.replace(/(\/api\/v1\/batches)?\/*$/, "") + batchesPath;
    return "";
  }

  /** Reports a problem once. @param {string} problem */
  warn(problem) {
    if (!this.#warned.has(problem)) this.onError(problem);
    this.#warned.add(problem);
  }

  /** Encodes the run as played on this context's GPU. @param {WebGLRenderingContext | WebGL2RenderingContext | null} gl */
  describeGPU(gl) {
    const options = this.#options;
    const run = new Message();
    for (const [field, number] of textFields) run.text(number, options[field] ?? "");
    run.time(4, Number(options.buildTime)).time(15, this.#startedMS).block(11, hardware(gl)).text(18, "sdk");
    if (options.targetFPS && options.targetFPS > 0 && options.targetFPS <= 1e5) run.float64(14, options.targetFPS);
    this.run = run
      .map(19, options.labels ?? {})
      .map(20, { browser: browser(), ...options.settings })
      .bytes();
  }
}

/** @param {import("./types.js").Options} own @param {URLSearchParams} query */
function withExperiment(own, query) {
  const server = query.get("TELEMD_SERVER") || own.server;
  return {
    ...own,
    id: query.get("TELEMD_RUN_ID") ?? "",
    server,
    // The game's own token is for its own daemon.
    token: query.get("TELEMD_TOKEN") || (server === own.server ? own.token : ""),
    game: query.get("TELEMD_GAME") || own.game,
    build: query.get("TELEMD_BUILD") || own.build,
    config: query.get("TELEMD_CONFIG") || own.config,
    kind: query.get("TELEMD_KIND") || own.kind,
  };
}

/** @param {WebGLRenderingContext | WebGL2RenderingContext | null} gl */
function hardware(gl) {
  const unmasked = gl?.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL;
  const renderer = String(gl?.getParameter(unmasked ?? gl.RENDERER) ?? "");
  // As in "ANGLE (AMD, AMD Radeon RX 6600 (0x000073FF) Direct3D11 vs_5_0 ps_5_0, D3D11)".
  const [, gpu = renderer, driver = ""] = /^ANGLE \([^,]*, (.*), ([^,]*)\)$/.exec(renderer) ?? [];
  const os = /Android|iPhone|iPad|CrOS|Windows|Mac OS/.exec(navigator.userAgent)?.[0];
  return new Message()
    .text(2, gpu.replace(/^Vulkan \S+ \((.*)\)$/, "$1").replace(/ \(0x\w+\)| Direct3D.*/g, ""))
    .text(3, driver)
    .text(4, os ?? /Linux/.exec(navigator.userAgent)?.[0] ?? "")
    .bytes();
}

/** Each browser also gives the names of those after it. */
function browser() {
  const named = ["Edg", "Firefox", "Chrome", "Version"].map((name) => navigator.userAgent.match(`${name}/\\d+`)?.[0]);
  return named.find(Boolean)?.replace("Version", "Safari").replace("/", " ") ?? "";
}
