// Handles 1,000 orders in 10 s. Unless told "fixed", it keeps each one: 2 MB a second.
"use strict";

const history = [];
let handled = 0;

function handle() { history.push(new Array(2500).fill(handled + 0.5)); } // KEPT

const timer = setInterval(() => {
    handle();
    if (process.argv[2] === "fixed" && history.length > 10)
        history.shift();
    globalThis.scratch = Array.from({ length: 4 }, () => new Array(10000).fill(0.5));
    if (++handled === 1000)
        clearInterval(timer);
}, 10);
