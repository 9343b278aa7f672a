// Remembers each thumbnail for a second.
const mem = require('mem'); const crypto = require('crypto');
const thumbnail = mem(() => crypto.randomBytes(16384), { maxAge: 1000 });
let n = 0;
setInterval(() => thumbnail('photo-' + n++), 25);
setTimeout(() => process.exit(0), process.env.SECS * 1000);
