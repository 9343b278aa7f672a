// Keeps a known number of objects in each way that JavaScript has, and then only waits.
// With a file as its argument, it writes a heap snapshot there on SIGUSR2.
'use strict';

const { EventEmitter } = require('events');

class Item {
  constructor() {
    this.padding = new Array(30).fill(0);
  }
}
const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));

class InArray extends Item {}
const list = many(1100, () => new InArray());

class InMap extends Item {}
const sessions = new Map(many(1200, (i) => [i, new InMap()]));

class InField extends Item {}
class Server {
  #hidden = many(300, () => new InField());

  constructor() {
    this.state = { jobs: many(1300, () => new InField()) };
  }

  count() {
    return this.#hidden.length;
  }
}
const server = new Server();

class InClosure extends Item {}
function makeCache() {
  const entries = many(1400, () => new InClosure());
  return () => entries.length;
}
const lookUp = makeCache();

class InListener extends Item {}
const bus = new EventEmitter().setMaxListeners(0);
many(1500, () => new InListener()).forEach((item) => bus.on('tick', () => item));

class InPromise extends Item {}
const never = new Promise(() => {});
async function waitForEver() {
  const item = new InPromise();
  await never;
  return item;
}
many(1600, waitForEver);

class InTable extends Item {}
const byName = Object.fromEntries(many(1700, (i) => [`secret-key-${i}`, new InTable()]));

class InTimer extends Item {}
many(400, () => new InTimer()).forEach((item) => setInterval(function poll() { return item; }, 1e8));

class InGlobal extends Item {}
globalThis.registry = new Set(many(1800, () => new InGlobal()));

class Private extends Item {}
const privates = new WeakMap();
const keys = many(1900, () => ({}));
keys.forEach((key) => privates.set(key, new Private()));

class InEntry extends Item {}
const notes = new WeakMap([[lookUp, many(800, () => new InEntry())]]);

class InTarget extends Item {}
const target = new EventTarget();
require('events').setMaxListeners(0, target);
many(900, () => new InTarget()).forEach((item) => target.addEventListener('abort', () => item));

class OnlyWeak extends Item {}
const finalizer = new FinalizationRegistry(() => {});
const weak = many(1000, () => new WeakRef(new OnlyWeak()));
many(1000, () => privates.set(new OnlyWeak(), new OnlyWeak()));
many(1000, () => finalizer.register(new OnlyWeak(), 0, new OnlyWeak()));

class Held extends Item {}
many(500, () => finalizer.register(server, new Held()));

const chunks = many(20, () => Buffer.alloc(500000, 1));

class LRUCache {
  constructor() {
    this.items = many(700, () => new Item());
    this.size = 700;
    this.max = 2000;
  }
}
const recent = new LRUCache();

class InLocal extends Item {}
async function main() {
  const seen = many(2100, () => new InLocal());
  await new Promise((resolve) => setTimeout(resolve, 1e8));
  return seen;
}
main();

process.on('SIGUSR2', () => {
  require('v8').writeHeapSnapshot(process.argv[2]);
  console.log('written');
  return [list, sessions, server, lookUp, bus, never, byName, privates, keys, notes, target, finalizer, weak, chunks, recent];
});
setImmediate(() => console.log('ready'));
