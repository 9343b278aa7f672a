// Tidemark loads this into Node.js with --objects. Each thread writes its heap's figures and its sampled stacks to a
// file of its own in the folder that TIDEMARK_NODE names, until that folder is gone. It opens no port, keeps nothing of
// the program's alive, and whatever goes wrong in it only ends the reports.
'use strict';

const fs = require('fs');
const util = require('util');
const v8 = require('v8');
const { PerformanceObserver, performance } = require('perf_hooks');

const SAMPLE_BYTES = 128 * 1024;
const PERIOD_MS = 500;
const DEEPEST_STACK = 48;
/** From Node.js 24 even a WeakMap delays the end of its keys, so ever fewer Buffers of one period are sampled. */
const WATCHED_PER_HALVING = 2 * 2 ** 20;
/** V8 collects the whole heap before it gives its samples. The thread then rests this many times as long. */
const REST_PER_COST = 100;
/** No pause may reach 100 ms, so none is begun that might take longer than this. */
const LONGEST_PAUSE_MS = 60;
/** What a heap adds to that pause, if it is all small objects; and what the samples of Buffers add. */
const MS_PER_HEAP_BYTE = 1.5 / 2 ** 20;
const MS_PER_BUFFER_BYTE = 0.05 / 2 ** 20;
const OWN_PROFILER = "a debugger or the program's own heap profiler could be using V8's sampler";

/** @typedef {[name: string, file: string, line: number]} Frame */
/** @typedef {{frames: Frame[], bytes: number, blocks: number, samples: number}} Stack */
/** @typedef {{read: () => Stack[], stop: () => void}} Sampler */
/** @typedef {import('inspector').HeapProfiler.SamplingHeapProfileNode} ProfileNode */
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

/** @returns {Frame[]} The callers of `below`, innermost first. */
function callersOf(/** @type {Function} */ below) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = { stack: /** @type {Frame[]} */ ([]) };
  try {
    Error.stackTraceLimit = DEEPEST_STACK;
    Error.prepareStackTrace = (_, calls) =>
      calls.map((call) => [call.getFunctionName() || '', call.getFileName() || '', call.getLineNumber() || 0]);
    Error.captureStackTrace(holder, below);
    return holder.stack;
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** V8's sampler does not see Buffers, so their makers are wrapped. @returns {Sampler} */
function sampleBuffers() {
  // A WeakRef or a finalizer would keep each until the next full collection at least.
  /** @type {WeakMap<object, object>} */
  const sampled = new WeakMap();
  /** @type {Stack[]} */
  let listed = [];
  const distance = () => -Math.log(1 - Math.random()) * SAMPLE_BYTES;
  let left = distance();
  let watched = 0;
  let chance = 1;
  const makers = /** @type {Methods} */ (Buffer);
  for (const name of ['alloc', 'allocUnsafe', 'allocUnsafeSlow']) {
    const make = makers[name];
    makers[name] = function maker(/** @type {unknown[]} */ ...choices) {
      const buffer = make.apply(this, choices);
      left -= buffer.length;
      if (left < 0 && !Object.isFrozen(Error)) {
        left = distance();
        if (Math.random() < chance) sample(buffer, maker);
      }
      return buffer;
    };
    Object.defineProperties(makers[name], { name: { value: make.name }, length: { value: make.length } });
  }
  const sample = (/** @type {Buffer} */ buffer, /** @type {Function} */ maker) => {
    const blocks = 1 / -Math.expm1(-buffer.length / SAMPLE_BYTES) / chance;
    const stack = { frames: callersOf(maker), bytes: blocks * buffer.length, blocks, samples: 1 };
    sampled.set(buffer.buffer, entryFor(stack));
    watched += buffer.length;
    if (watched < WATCHED_PER_HALVING) return;
    watched = 0;
    chance /= 2;
  };
  const timer = setInterval(() => {
    watched = 0;
    chance = 1;
  }, PERIOD_MS).unref();
  // Inspecting a WeakMap is the one way to visit its entries. Each then adds its stack to the list.
  const entryFor = (/** @type {Stack} */ stack) => ({ [util.inspect.custom]: () => String(listed.push(stack)) });
  const read = () => {
    listed = [];
    util.inspect(sampled, { showHidden: true, customInspect: true, depth: 0, maxArrayLength: Infinity });
    return listed;
  };
  const stop = () => {
    left = Infinity;
    clearInterval(timer);
  };
  return { read, stop };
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
 * before anyone else may start it. @returns {Sampler | null} Null if someone was there first.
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
  watchCalls(v8, 'startHeapProfile', giveWay);
  watchCalls(process, 'dlopen', (/** @type {unknown} */ _, /** @type {string} */ addon) => {
    if (isHeapProfiler(addon)) giveWay();
  });
  const timer = setInterval(() => inspector.url() && giveWay(), PERIOD_MS).unref(); // SIGUSR1 opens the port too.

  const read = () => {
    /** @type {Stack[]} */
    const stacks = [];
    const visit = (/** @type {ProfileNode} */ node, /** @type {Frame[]} */ callers) => {
      const { functionName, url, lineNumber } = node.callFrame;
      /** @type {Frame[]} */
      const frames = [[functionName, url, lineNumber + 1], ...callers.slice(0, DEEPEST_STACK)];
      if (node.selfSize > 0)
        stacks.push({ frames, bytes: node.selfSize, blocks: 0, samples: Math.max(1, node.selfSize / SAMPLE_BYTES) });
      for (const child of node.children) visit(child, frames);
    };
    session.post('HeapProfiler.getSamplingProfile', (problem, answer) => {
      for (const top of problem ? [] : answer.profile.head.children) visit(top, []);
    });
    return stacks;
  };
  const stop = () => {
    clearInterval(timer);
    session.disconnect(); // This ends the sampling too, and without a collection.
    restoreConsole();
  };
  return { read, stop };
}

/** V8's own figure includes the young generation, which a leak cannot fill. */
function heapLimit() {
  const flags = `${process.env.NODE_OPTIONS} ${process.execArgv.join(' ')}`;
  const given = [...flags.matchAll(/--max[-_]old[-_]space[-_]size[= ](\d+)/g)].pop();
  return given ? Number(given[1]) * 2 ** 20 : v8.getHeapStatistics().heap_size_limit;
}

/** As it is this very moment. Young objects count half, since most are garbage and cost a collection nothing. */
function heapToTrace() {
  const spaces = v8.getHeapSpaceStatistics();
  return spaces.reduce((sum, space) => sum + space.space_used_size / (space.space_name === 'new_space' ? 2 : 1), 0);
}

function worstPauseFor(/** @type {number} */ heap, /** @type {number} */ buffers) {
  return Math.max(0, heap) * MS_PER_HEAP_BYTE + Math.max(0, buffers) * MS_PER_BUFFER_BYTE;
}

function report(/** @type {string} */ folder) {
  const file = `${folder}/${process.pid}-${require('worker_threads').threadId}`;
  const write = (/** @type {string} */ ending, /** @type {object} */ content) => {
    fs.writeFileSync(`${file}.new`, JSON.stringify(content));
    fs.renameSync(`${file}.new`, file + ending);
  };
  /** @type {Sampler[]} */
  const samplers = [];
  const stopSampling = () => samplers.splice(0).forEach((sampler) => sampler.stop());
  const heapSampler = sampleHeap(stopSampling);
  if (heapSampler) samplers.push(heapSampler, sampleBuffers());
  const limit = heapLimit();
  let live = 0;
  let collections = 0;
  let last = { collections: 0, heap: 0, buffers: 0, pause: 0, restsUntil: 0 };
  const observer = new PerformanceObserver((list) => {
    collections += list.getEntries().length;
    live = v8.getHeapStatistics().used_heap_size;
  });
  observer.observe({ entryTypes: ['gc'] });

  /** @returns {string} What keeps the stacks from being read, if anything does. */
  const writeStacksIfDue = (/** @type {number} */ buffers) => {
    if (samplers.length === 0) return OWN_PROFILER;
    const started = performance.now();
    if (started < last.restsUntil || collections === last.collections) return '';
    const heap = heapToTrace();
    const likely = last.pause + worstPauseFor(heap - last.heap, buffers - last.buffers);
    if (Math.min(likely, worstPauseFor(heap, buffers)) > LONGEST_PAUSE_MS)
      return 'the heap was so large that reading them might have stopped the program for 100 ms';
    const before = process.cpuUsage();
    write('.stacks', samplers.flatMap((sampler) => sampler.read()));
    const { user, system } = process.cpuUsage(before);
    const pause = Math.min(performance.now() - started, (user + system) / 1000);
    last = { collections, heap: heapToTrace(), buffers, pause, restsUntil: started + REST_PER_COST * pause };
    return '';
  };
  const timer = setInterval(() => {
    try {
      const used = v8.getHeapStatistics().used_heap_size;
      const buffers = process.memoryUsage().arrayBuffers;
      write('.figures', { live, used, limit, collections, buffers, obstacle: writeStacksIfDue(buffers) });
    } catch (ended) {
      clearInterval(timer);
      observer.disconnect();
      stopSampling();
    }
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
  // Another process must not inherit this: see protocol/node_reporter.h.
  const { NODE_OPTIONS = '', TIDEMARK_NODE = '', TIDEMARK_NODE_SCRIPT = __filename } = process.env;
  const option = `--require "${TIDEMARK_NODE_SCRIPT}"`;
  if (NODE_OPTIONS === option) delete process.env.NODE_OPTIONS;
  else if (NODE_OPTIONS.startsWith(option)) process.env.NODE_OPTIONS = NODE_OPTIONS.slice(option.length + 1);
  offerToWorkers(TIDEMARK_NODE_SCRIPT, option);
  fs.accessSync(TIDEMARK_NODE, fs.constants.W_OK);
  report(TIDEMARK_NODE);
} catch (unwanted) {
  // The recording is over, or this build of Node.js has no inspector.
}
