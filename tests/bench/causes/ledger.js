// Updates a balance under a lock that gives up after ten minutes.
const { Mutex, withTimeout } = require('async-mutex');
const lock = withTimeout(new Mutex(), 10 * 60 * 1000);
let balance = 0;
setInterval(() => { for (let i = 0; i < 4; i++) lock.runExclusive(async () => ++balance); }, 20);
setTimeout(() => process.exit(0), process.env.SECS * 1000);
