// Tidemark loads this into Node.js with --objects. Each thread writes its heap's figures and its sampled stacks to a
// file of its own in the folder that TIDEMARK_NODE names, until that folder is gone. It opens no port and forces no
// collection, and whatever goes wrong in it only ends the reports.
'use strict';

const fs = require('fs');
const v8 = require('v8');
const { PerformanceObserver, performance } = require('perf_hooks');
const { threadId } = require('worker_threads');

const SAMPLE_BYTES = 128 * 1024;
const PERIOD_MS = 500;
/** Reading the stacks stops the thread, so it rests this many times as long. */
const REST_PER_COST = 100;
const DEEPEST_STACK = 48;

/** @typedef {[name: string, file: string, line: number]} Frame */
/** @typedef {{frames: Frame[], bytes: number, blocks: number, samples: number}} Stack */
/** @typedef {{read: () => Stack[], stop: () => void}} Sampler */
/** @typedef {import('inspector').HeapProfiler.SamplingHeapProfileNode} ProfileNode */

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
  /** @type {Set<Stack & {memory: WeakRef<object>}>} */
  const sampled = new Set();
  const distance = () => -Math.log(1 - Math.random()) * SAMPLE_BYTES;
  let left = distance();
  const makers = /** @type {Record<string, Function>} */ (/** @type {unknown} */ (Buffer));
  for (const name of ['alloc', 'allocUnsafe', 'allocUnsafeSlow']) {
    const make = makers[name];
    makers[name] = function maker(/** @type {unknown[]} */ ...choices) {
      const buffer = make.apply(this, choices);
      left -= buffer.length;
      if (left < 0 && !Object.isFrozen(Error)) {
        left = distance();
        const blocks = 1 / -Math.expm1(-buffer.length / SAMPLE_BYTES);
        const memory = new WeakRef(buffer.buffer);
        sampled.add({ frames: callersOf(maker), bytes: blocks * buffer.length, blocks, samples: 1, memory });
      }
      return buffer;
    };
  }
  const read = () => {
    for (const sample of sampled) if (!sample.memory.deref()) sampled.delete(sample);
    return [...sampled];
  };
  const stop = () => {
    left = Infinity;
    sampled.clear();
  };
  return { read, stop };
}

/** @returns {Sampler} */
function sampleHeap() {
  const session = new (require('inspector').Session)();
  session.connect();
  session.post('HeapProfiler.startSampling', { samplingInterval: SAMPLE_BYTES });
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
  return { read, stop: () => session.post('HeapProfiler.stopSampling', () => session.disconnect()) };
}

/** V8's own figure includes the young generation, which a leak cannot fill. */
function heapLimit() {
  const flags = `${process.env.NODE_OPTIONS} ${process.execArgv.join(' ')}`;
  const given = [...flags.matchAll(/--max[-_]old[-_]space[-_]size[= ](\d+)/g)].pop();
  return given ? Number(given[1]) * 2 ** 20 : v8.getHeapStatistics().heap_size_limit;
}

function report(/** @type {string} */ folder) {
  const file = `${folder}/${process.pid}-${threadId}`;
  const write = (/** @type {string} */ ending, /** @type {object} */ content) => {
    fs.writeFileSync(`${file}.new`, JSON.stringify(content));
    fs.renameSync(`${file}.new`, file + ending);
  };
  const samplers = [sampleHeap(), sampleBuffers()];
  const limit = heapLimit();
  let live = 0;
  let collections = 0;
  let collectionsRead = 0;
  let stacksDue = 0;
  const observer = new PerformanceObserver((list) => {
    collections += list.getEntries().length;
    live = v8.getHeapStatistics().used_heap_size;
  });
  observer.observe({ entryTypes: ['gc'] });
  const timer = setInterval(() => {
    try {
      const used = v8.getHeapStatistics().used_heap_size;
      write('.figures', { live, used, limit, collections, buffers: process.memoryUsage().arrayBuffers });
      const started = performance.now();
      if (started < stacksDue || collections === collectionsRead) return;
      collectionsRead = collections;
      const before = process.cpuUsage();
      write('.stacks', samplers.flatMap((sampler) => sampler.read()));
      const { user, system } = process.cpuUsage(before);
      stacksDue = started + REST_PER_COST * Math.min(performance.now() - started, (user + system) / 1000);
    } catch (ended) {
      clearInterval(timer);
      observer.disconnect();
      for (const sampler of samplers) sampler.stop();
    }
  }, PERIOD_MS).unref();
}

try {
  const folder = process.env.TIDEMARK_NODE || '';
  fs.accessSync(folder, fs.constants.W_OK);
  report(folder);
} catch (unwanted) {
  // The recording is over, or this build of Node.js has no inspector.
}
