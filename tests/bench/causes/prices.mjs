// Remembers each price for half a second.
import memoize from 'memoize';
const price = memoize(sku => ({ sku, cents: sku.length * 100 }), { maxAge: 500 });
let n = 0, total = 0;
setInterval(() => { for (let i = 0; i < 5; i++) total += price('sku-' + n++).cents; }, 20);
setTimeout(() => process.exit(0), process.env.SECS * 1000);
