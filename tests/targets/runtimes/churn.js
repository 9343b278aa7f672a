// Keeps the same number of objects while it replaces them, and makes garbage as fast as it can.
'use strict';

const COUNT = 100000;

class Settled {}
class Cached {
  constructor(key) {
    this.name = `entry ${key}`;
  }
}
class Link {
  constructor() {
    this.next = null;
  }
}

const settled = Array.from({ length: COUNT }, () => new Settled());
const cache = new Map();
const queue = { head: new Link(), tail: null };
queue.tail = queue.head;
let key = 0;

function replaceOne() {
  cache.set(key, new Cached(key));
  cache.delete(key - COUNT);
  queue.tail = queue.tail.next = new Link();
  if (++key >= COUNT) queue.head = queue.head.next;
}

function work() {
  for (let i = 0; i < 200; i++) {
    replaceOne();
    JSON.parse(JSON.stringify(Array.from({ length: 20 }, (_, id) => ({ id, name: `row ${id + settled.length}` }))));
  }
  setImmediate(work);
}

while (key < COUNT) replaceOne();
console.log('ready');
work();
