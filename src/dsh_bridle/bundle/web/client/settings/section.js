/** The settings form: a draft, the engine's opinion of it, and saving. */
import { ask, causeOf } from '../api.js';
import { Notice } from '../notice.js';
import { button, sentence } from '../parts.js';
import { h, useEffect, useRef, useState } from '../react.js';
import { refresh, useStatus } from '../status.js';
import { inLanguage, t } from '../words.js';
import { hasField, layout } from './layout.js';
import { HistoryTrial } from './trial.js';

/** @import { Checked, Config, Form, Saved, Settings } from '../types.js' */
/** @typedef {{text: string, failed?: boolean}} Outcome */

const TYPING_MS = 250;
/** @type {Checked} */
const UNCHECKED = { problems: [], savable: true, matches: [] };

export function Section() {
  const status = useStatus();
  const [saved, setSaved] = useState(/** @type {Settings | null} */ (null));
  const [outcome, setOutcome] = useState(/** @type {Outcome | null} */ (null));
  const [edition, setEdition] = useState(0);
  /** @param {Promise<Settings>} settings */
  const open = (settings) =>
    settings.then(
      (next) => {
        setSaved(next);
        setEdition((number) => number + 1); // Each field starts again from what is saved.
      },
      (error) => setOutcome({ text: t('settings.unread', { cause: causeOf(error) }), failed: true }),
    );
  useEffect(() => void open(ask('settings')), []);
  const working = Boolean(status?.snapshot && status.snapshot.engine.state !== 'down');
  return h(
    'div',
    { className: 'bridle bridle-settings' },
    h('h2', null, 'dsh-bridle'),
    h('p', { className: 'bridle-aside' }, t('settings.intro')),
    h(Notice, { status }),
    saved?.fixed && h('p', { className: 'bridle-warning' }, sentence(t('settings.fixed'))),
    saved ? h(Draft, { saved, edition, working, outcome, setOutcome, open }) : message(outcome),
  );
}

/**
 * @param {{saved: Settings, edition: number, working: boolean, outcome: Outcome | null,
 *   setOutcome: (outcome: Outcome | null) => void, open: (settings: Promise<Settings>) => Promise<void>}} props
 */
function Draft({ saved, edition, working, outcome, setOutcome, open }) {
  const [edits, setEdits] = useState(/** @type {Config} */ ({}));
  const [[checked, setChecked], [saving, setSaving]] = [useState(UNCHECKED), useState(false)];
  const element = useRef(/** @type {HTMLElement | null} */ (null));
  const changes = Object.fromEntries(
    Object.entries(edits)
      .filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(saved.config[key]))
      .map(([key, value]) => [key, value ?? null]),
  );
  const dirty = Object.keys(changes).length > 0;
  useEffect(() => {
    const outdated = new AbortController();
    const check = () => ask('check', changes, outdated.signal).then(setChecked, () => {}); // Saving checks again.
    const timer = setTimeout(check, dirty ? TYPING_MS : 0);
    return () => {
      clearTimeout(timer);
      outdated.abort();
    };
  }, [JSON.stringify(changes), working, saved]);

  /** @param {Promise<Settings>} settings */
  const startFrom = (settings) => open(settings).then(() => setEdits({}));

  /** @param {Event} event */
  async function save(event) {
    event.preventDefault();
    if (!dirty || saving) return;
    setSaving(true);
    try {
      /** @type {Saved | Checked} */
      const answer = await ask('save', changes);
      if ('file' in answer) {
        await startFrom(Promise.resolve(answer.settings));
        setOutcome({ text: t(answer.applied ? 'settings.saved' : 'settings.notApplied', { file: answer.file }) });
        refresh();
      } else {
        setChecked(answer);
        setOutcome({ text: t('settings.refused'), failed: true });
        setTimeout(() => showFirstProblem(element.current));
      }
    } catch (error) {
      setOutcome({ text: t('settings.failed', { cause: causeOf(error) }), failed: true });
    }
    setSaving(false);
  }

  /** @type {Form} */
  const form = {
    ...checked,
    draft: { ...saved.config, ...edits },
    computed: saved.computed,
    change(values) {
      setEdits((earlier) => ({ ...earlier, ...values }));
      setOutcome(null);
    },
  };
  const elsewhere = checked.problems.filter(({ key }) => !hasField(key));
  return h(
    'form',
    { 'data-bridle': 'settings', 'aria-label': 'dsh-bridle', ref: element, onSubmit: save, noValidate: true },
    elsewhere.map(({ text }, key) => h('p', { key, className: 'bridle-warning' }, sentence(inLanguage(text)))),
    h('fieldset', { key: edition, disabled: saved.fixed || !working || saving }, ...layout(form)),
    h(HistoryTrial, { changes, ready: working && checked.savable }),
    h(
      'footer',
      { role: 'none' },
      message(outcome ?? (dirty ? { text: t('settings.unsaved') } : null)),
      button(t('settings.discard'), {
        disabled: !dirty || saving,
        onClick: () => startFrom(ask('settings')).then(() => setOutcome(null)),
      }),
      button(t(saving ? 'settings.saving' : 'settings.save'), {
        type: 'submit',
        disabled: !dirty,
        'data-primary': true,
      }),
    ),
  );
}

/** @param {Outcome | null} outcome */
function message(outcome) {
  return h(
    'p',
    { role: 'status', className: outcome?.failed ? 'bridle-error' : 'bridle-aside' },
    outcome && sentence(outcome.text),
  );
}

/** @param {HTMLElement | null} form */
function showFirstProblem(form) {
  const field = /** @type {HTMLElement | null | undefined} */ (form?.querySelector('[aria-invalid=true]'));
  field?.closest('details')?.setAttribute('open', '');
  field?.focus();
}
