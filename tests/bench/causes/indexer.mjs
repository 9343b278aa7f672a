// Queues documents for indexing, all of which one signal can cancel.
import PQueue from 'p-queue';
class Indexer {
  #jobs = new PQueue({ concurrency: 4 }); #stop = new AbortController();
  submit(doc) { return this.#jobs.add(async () => doc.text.split(' '), { signal: this.#stop.signal }); }
  close() { this.#stop.abort(); }
}
const indexer = new Indexer(); let n = 0;
setInterval(() => indexer.submit({ id: n++, text: ('word' + n + ' ').repeat(50) }), 15);
setTimeout(() => process.exit(0), process.env.SECS * 1000);
