// Builds the schema of a form for each request, and checks one answer with it.
import * as z from 'zod';
function handle(n) {
  const form = z.object({ name: z.string().describe('Name for tenant ' + n), age: z.number().describe('Age') });
  return form.safeParse({ name: 'a', age: n }).success;
}
let n = 0; setInterval(() => handle(n++), 50);
setTimeout(() => process.exit(0), process.env.SECS * 1000);
