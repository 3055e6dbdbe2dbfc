/** The page on which a generated change is read before it is applied. */
import type { DiffLine, FileDiff } from '../../server/src/features/generation/view';
import { pluralise } from '../../server/src/util/words';
import { element, type Child, type Markup } from '../src/preview/drawing/markup';
import type { ReviewScreen } from '../src/preview/messages';
import { renderButton } from './controls';
import { highlightLine } from './yaml';

const LINE_STYLES = {
  added: { tag: 'ins', sign: '+' },
  removed: { tag: 'del', sign: '−' },
  kept: { tag: 'span', sign: ' ' },
};

export function renderReviewPage({ review, isAskingAgain }: ReviewScreen): Markup {
  const { title, steps, notes, files, fingerprint } = review;
  const saved = files.some(({ isNew }) => !isNew)
    ? `Apply saves ${pluralise(files.length, 'file')}, your unsaved edits included.`
    : `Apply creates ${pluralise(files.length, 'file')}.`;
  return element(
    'main',
    { class: 'review' },
    element(
      'header',
      {},
      element(
        'div',
        {},
        element('h1', {}, `Policies for ${title}`),
        element('p', { class: 'muted' }, `Nothing has changed yet. ${saved}`),
      ),
      !isAskingAgain && renderButtons('Apply', 'Discard'),
    ),
    isAskingAgain && renderQuestion(),
    element(
      'div',
      { class: 'changes', tabindex: 0, role: 'region', 'aria-label': 'The change', 'data-key': fingerprint },
      renderList('steps', 'What Apply does', steps),
      renderList('notes', 'Good to know', notes),
      ...files.map(renderFile),
    ),
  );
}

/**
 * The question after edits. Its buttons lie away from the first ones, so that a double click on Apply cannot answer it.
 */
function renderQuestion(): Markup {
  const text =
    'Files were edited while this review was open, so nothing was applied. Below is the change as it is now. ' +
    'Any line marked − is removed, even one that you have just written.';
  return element(
    'div',
    { class: 'question', role: 'alert' },
    element('p', {}, text),
    renderButtons('Apply Anyway', 'Keep My Edits'),
  );
}

function renderButtons(apply: string, discard: string): Markup {
  return element(
    'div',
    { class: 'buttons' },
    renderButton({ type: 'apply' }, { class: 'primary', 'data-key': apply }, apply),
    renderButton({ type: 'discard' }, { class: 'secondary' }, discard),
  );
}

function renderList(className: string, heading: string, sentences: readonly string[]): Child {
  const items = sentences.map((sentence) => element('li', {}, sentence));
  return (
    items.length > 0 &&
    element('section', { class: className }, element('h2', {}, heading), element('ul', {}, ...items))
  );
}

function renderFile({ name, isNew, hunks }: FileDiff): Markup {
  return element(
    'section',
    { class: isNew ? 'file new' : 'file', 'aria-label': name },
    element('h2', {}, name, element('span', { class: 'muted' }, isNew ? 'new file' : 'changed')),
    ...hunks.map((lines) => element('pre', {}, ...lines.map(renderLine))),
  );
}

function renderLine({ change, number, text }: DiffLine): Markup {
  const { tag, sign } = LINE_STYLES[change];
  return element(
    tag,
    {},
    element('span', { class: 'gutter', 'aria-hidden': 'true' }, `${number ?? ''} ${sign} `),
    element('code', {}, ...highlightLine(text)),
  );
}
