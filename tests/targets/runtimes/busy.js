// Replaces entries of a map as fast as it can, and prints the seconds that took after a warm-up.
const table = new Map();

function work(rounds) {
  for (let i = 0; i < rounds; i++) table.set(i % 50000, `item ${i} of many`.split(" "));
}

async function main() {
  work(500000);
  const start = performance.now();
  for (let slice = 0; slice < 400; slice++) {
    work(25000);
    await new Promise(setImmediate);
  }
  console.log((performance.now() - start) / 1000);
}

main();
