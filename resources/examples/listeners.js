// Each request subscribes to changes of the settings, and never unsubscribes. It serves for 40 s.
'use strict';

const { EventEmitter } = require('events');

const settings = new EventEmitter().setMaxListeners(0);

let requests = 0;

function handle() {
  const rows = new Array(1500).fill(++requests + 0.5);
  settings.on('change', () => rows.fill(0));
  JSON.stringify(rows);
  if (requests === 4000) clearInterval(timer);
}

const timer = setInterval(handle, 10);
