// Keeps about as many objects as its argument says. For each line of input it prints its longest stall since the line
// before, in seconds, and its peak RSS. The line "snapshot" first has it write a heap snapshot.
'use strict';

class Product {
  constructor(id) {
    this.name = `product ${id}`;
    this.prices = [id];
  }
}

const products = new Map();
for (let id = 0; id < Number(process.argv[2]) / 4; id++) products.set(id, new Product(id));

let last = performance.now();
let longest = 0;
function tick() {
  longest = Math.max(longest, performance.now() - last);
  last = performance.now();
  return products.size;
}
setInterval(tick, 5);

require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  if (line === 'snapshot') require('v8').writeHeapSnapshot('heap.heapsnapshot');
  tick();
  console.log(longest / 1000, process.resourceUsage().maxRSS * 1024);
  longest = 0;
});
console.log('ready');
