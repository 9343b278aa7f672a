// V8's sampler does not see the contents of Buffers, so their makers are wrapped. A sampled one gets its stack in a
// private field, which the program cannot see, which ends with the buffer, and which the recorder reads from outside.
'use strict';

// These agree with allocation_stacks.cpp, as does the name of the field.
const SAMPLE_BYTES = 256 * 1024;
const DEEPEST_STACK = 24;

class Itself {
  constructor(/** @type {object} */ object) {
    return object;
  }
}

/** Constructing one adds the field to `object`. */
class Stamp extends Itself {
  #tidemarkSample;

  constructor(/** @type {object} */ object, /** @type {string} */ stack) {
    super(object);
    this.#tidemarkSample = stack;
  }

  static isOn(/** @type {object} */ object) {
    return #tidemarkSample in object;
  }
}

/** @returns {string} The callers of `below` as JSON, innermost first. */
function callersOf(/** @type {Function} */ below) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = { stack: '' };
  try {
    Error.stackTraceLimit = DEEPEST_STACK;
    Error.prepareStackTrace = (_, calls) =>
      JSON.stringify(calls.map((call) => [call.getFunctionName() || '', call.getFileName() || '', call.getLineNumber() || 0]));
    Error.captureStackTrace(holder, below);
    return holder.stack;
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** @returns {() => void} Ends the sampling. */
module.exports = function sampleBuffers() {
  const distance = () => -Math.log(1 - Math.random()) * SAMPLE_BYTES;
  let left = distance();
  const makers = /** @type {Record<string, any>} */ (Buffer);
  const sample = (/** @type {Buffer} */ buffer, /** @type {Function} */ maker) => {
    try {
      left = distance();
      if (!Stamp.isOn(buffer.buffer)) new Stamp(buffer.buffer, callersOf(maker));
    } catch (frozen) {
      left = Infinity; // The program has locked Error.
    }
  };
  for (const name of ['alloc', 'allocUnsafe', 'allocUnsafeSlow']) {
    const make = makers[name];
    makers[name] = function maker(/** @type {unknown[]} */ ...choices) {
      const buffer = make.apply(this, choices);
      left -= buffer.length;
      if (left < 0) sample(buffer, maker);
      return buffer;
    };
    Object.defineProperties(makers[name], { name: { value: make.name }, length: { value: make.length } });
  }
  return () => {
    left = Infinity;
  };
};
