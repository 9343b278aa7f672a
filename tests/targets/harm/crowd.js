// Makes the given number of small objects all at once, and then beats for 3 s while it logs requests of 0.5 MiB that it
// does not keep.
"use strict";

const fs = require("fs");

const beats = fs.openSync(process.env.BEATS, "w");
let rows = null;
let handled = 0;

function handle() {
    console.log("handled %d", handled, { by: { this: { request: new Array(65536).fill(handled) } } });
    fs.writeSync(beats, `${process.pid}\n`);
    if (++handled < 300)
        setTimeout(handle, 10);
    else
        console.log(rows !== null);
}

// By then it has had a collection, as any service has.
for (let row = 0; row < 100; row++)
    rows = new Array(65536).fill(row);
setTimeout(() => {
    for (let row = 0; row < Number(process.argv[2]); row++)
        rows = { next: rows, row };
    handle();
}, 300);
