// Tidemark loads this into a Node.js that it launches. It starts the samplers of each thread, whose samples the recorder
// reads from outside, and stops them when the folder that TIDEMARK_NODE names is gone. It opens no port, keeps nothing
// of the program's alive, and whatever goes wrong in it only ends the sampling. Any version must be able to parse it.
'use strict';

const fs = require('fs');

const SAMPLE_BYTES = 256 * 1024;
const PERIOD_MS = 500;
const OLDEST_VERSION = 18;

/** @typedef {Record<string, any>} Methods */

/** Has `before` see the arguments of each call of a method. */
function watchCalls(/** @type {Methods} */ owner, /** @type {string} */ name, /** @type {Function} */ before) {
  if (typeof owner[name] !== 'function') return;
  owner[name] = new Proxy(owner[name], {
    apply(method, receiver, values) {
      before(...values);
      return Reflect.apply(method, receiver, values);
    },
  });
}

/**
 * While any session is connected, the global console also hands its arguments to V8, which keeps the last thousand.
 * These are the same methods without that. @returns {() => void} Puts the others back.
 */
function keepConsoleFromInspector() {
  const shared = /** @type {Methods} */ (console);
  const plain = /** @type {Methods} */ (console.Console.prototype);
  const names = Object.keys(plain).filter((name) => typeof shared[name] === 'function');
  const theirs = names.map((name) => shared[name]);
  const ours = names.map((name) => Object.defineProperty(plain[name].bind(console), 'name', { value: name }));
  names.forEach((name, i) => { shared[name] = ours[i]; });
  return () => names.forEach((name, i) => { if (shared[name] === ours[i]) Reflect.set(shared, name, theirs[i]); });
}

/** A native profiler names V8's function among its symbols, which lie near the start of its file. */
function isHeapProfiler(/** @type {string} */ addon) {
  const start = Buffer.from(new ArrayBuffer(2 ** 20));
  try {
    const file = fs.openSync(addon, 'r');
    fs.readSync(file, start, 0, start.length, 0);
    fs.closeSync(file);
  } catch (unreadable) {
    // Loading it will fail too, with the program's own error.
  }
  return start.includes('StartSamplingHeapProfiler');
}

/**
 * V8 has one sampler for each thread, and whoever starts it second gets the first one's interval. So `giveWay` is called
 * before anyone else may start it. @returns {(() => void) | null} Ends the sampling. Null if someone was there first.
 */
function sampleHeap(/** @type {() => void} */ giveWay) {
  const inspector = require('inspector');
  const session = new inspector.Session();
  session.connect();
  let taken = inspector.url() !== undefined;
  session.post('HeapProfiler.getSamplingProfile', (problem) => { taken = taken || !problem; });
  if (taken) {
    session.disconnect();
    return null;
  }
  const restoreConsole = keepConsoleFromInspector();
  session.post('HeapProfiler.startSampling', { samplingInterval: SAMPLE_BYTES });
  watchCalls(inspector.Session.prototype, 'post', (/** @type {unknown} */ method) => {
    if (method === 'HeapProfiler.startSampling') giveWay();
  });
  watchCalls(inspector, 'open', giveWay);
  watchCalls(require('v8'), 'startHeapProfile', giveWay);
  watchCalls(process, 'dlopen', (/** @type {unknown} */ _, /** @type {string} */ addon) => {
    if (isHeapProfiler(addon)) giveWay();
  });
  const timer = setInterval(() => inspector.url() && giveWay(), PERIOD_MS).unref(); // SIGUSR1 opens the port too.
  return () => {
    clearInterval(timer);
    session.disconnect(); // This ends the sampling too, and without a collection.
    restoreConsole();
  };
}

function sampleUntilGone(/** @type {string} */ folder) {
  const { existsSync } = fs; // A test suite may mock it later.
  /** @type {(() => void) | null} */
  let stopHeap = null;
  const giveWay = () => {
    if (stopHeap) stopHeap();
    stopHeap = null;
  };
  stopHeap = sampleHeap(giveWay);
  const stopBuffers = require('./buffers.cjs')();
  const timer = setInterval(() => {
    if (existsSync(folder)) return;
    clearInterval(timer);
    giveWay();
    stopBuffers();
  }, PERIOD_MS).unref();
}

/** A worker with options of its own reads NODE_OPTIONS afresh. Any other has ours, and fails if it cannot load them. */
function offerToWorkers(/** @type {string} */ script, /** @type {string} */ option) {
  const threads = /** @type {Methods} */ (require('worker_threads'));
  threads.Worker = new Proxy(threads.Worker, {
    construct(Worker, [file, options = {}], subclass) {
      const readable = fs.existsSync(script);
      const inherits = options === null || (!options.env && !options.execArgv);
      if (options === null || options.env === threads.SHARE_ENV || (inherits && readable))
        return Reflect.construct(Worker, [file, options], subclass);
      const env = Object.assign({}, options.env || process.env);
      if (readable && !/permission|policy/.test(`${options.execArgv} ${env.NODE_OPTIONS}`))
        env.NODE_OPTIONS = env.NODE_OPTIONS === undefined ? option : `${option} ${env.NODE_OPTIONS}`;
      return Reflect.construct(Worker, [file, Object.assign({}, options, { env })], subclass);
    },
  });
}

try {
  // Another process must not inherit this: see protocol/node_sampler.h.
  const { NODE_OPTIONS = '', TIDEMARK_NODE = '', TIDEMARK_NODE_SCRIPT = __filename } = process.env;
  const quote = TIDEMARK_NODE_SCRIPT.includes(' ') ? '"' : '';
  const option = `--require ${quote}${TIDEMARK_NODE_SCRIPT}${quote}`;
  if (NODE_OPTIONS === option) delete process.env.NODE_OPTIONS;
  else if (NODE_OPTIONS.startsWith(option)) process.env.NODE_OPTIONS = NODE_OPTIONS.slice(option.length + 1);
  offerToWorkers(TIDEMARK_NODE_SCRIPT, option);
  if (parseInt(process.versions.node, 10) >= OLDEST_VERSION && fs.existsSync(TIDEMARK_NODE)) sampleUntilGone(TIDEMARK_NODE);
} catch (unwanted) {
  // The recording is over, or this build of Node.js has no inspector.
}
