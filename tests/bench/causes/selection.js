// Shows whether the current row is selected, while the row keeps changing.
const { reactive, ref, effect } = require('@vue/reactivity');
const selected = reactive(new Set());
const current = ref({ id: 0 });
const view = {};
effect(() => { view.highlighted = selected.has(current.value); });
let n = 0;
setInterval(() => { for (let i = 0; i < 3; i++) current.value = { id: ++n, title: 'row ' + n, cells: Array.from({ length: 20 }, (_, k) => k * n) }; }, 20);
setTimeout(() => process.exit(0), process.env.SECS * 1000);
