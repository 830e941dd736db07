/** Settling now which tools a provider offers, and building their list only if someone asks for it. */
import { recogniseMethod } from '../recognise.js';
import { overlay, untouched } from '../wrap.js';

const LATER = Symbol('later');

/**
 * @param {import('../run.js').Run} run
 * @param {any} tools
 * @returns {(provide: () => any) => () => any[]} Calls a provider, and returns a function that gives its schemas.
 */
export function deferToolLists(run, tools) {
  recogniseMethod(tools, 'wireSchemas', { uses: ['view', 'modeFor', 'schemaOf', 'requirePtcRuntime', 'requireCodeRuntime'] });
  const [isStock, isStockView] = [untouched(tools, 'wireSchemas'), untouched(tools, 'view')];
  let deferring = false;

  /** In PTC mode an agent is offered one tool, whatever else it has. */
  function transportOnly() {
    const transport = (tools.requirePtcTransport ?? tools.requireCodeTransport).call(tools);
    return { visible: new Map([[transport.name, transport]]) };
  }

  run.wrap(tools, 'wireSchemas', function (original, scope) {
    if (!deferring || !isStock()) return original.call(this, scope);
    const mode = this.modeFor(scope);
    const view = mode === 'ptc' && isStockView() ? transportOnly() : this.view(scope);
    const wire = (/** @type {object} */ seen) => original.call(overlay(this, { view: () => seen, modeFor: () => mode }), scope);
    if (mode !== 'native') wire({ visible: new Map(), knownNames: [] }); // Throws now if the mode has no runtime.
    return {
      [LATER]: true,
      get schemas() { return wire(view).schemas; },
      get knownNames() { return wire(view).knownNames; },
    };
  });

  return (provide) => {
    deferring = true;
    try {
      const result = provide();
      if (result[LATER]) return () => result.schemas;
      const schemas = [...result.schemas];
      return () => schemas;
    } finally {
      deferring = false;
    }
  };
}
