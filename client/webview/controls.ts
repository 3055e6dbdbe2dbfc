import type { EdgeState, PreviewPlace } from '../../server/src/features/preview/view';
import { element, type Attributes, type Child, type Markup } from '../src/preview/drawing/markup';
import { drawSign, THEMED } from '../src/preview/drawing/style';
import type { PageAction } from '../src/preview/messages';
import type { Zoom } from './viewport';

export type Tab = 'graph' | 'generated' | 'operator' | 'promises' | 'gaps';

/** What the user chose within the page. It outlasts the page being hidden. */
export interface ViewState {
  readonly tab: Tab;
  /** An edge, and its route, by which it is found again after its state has changed. */
  readonly selected?: { readonly id: string; readonly route: string };
  /** The edge whose fixes are being proved. */
  readonly proving?: string;
}

/** An action for the extension, or a change within the page. */
export type Command =
  | PageAction
  | { readonly type: 'tab'; readonly tab: Tab }
  | { readonly type: 'zoom'; readonly how: Zoom }
  | { readonly type: 'select'; readonly edge?: string };

/** The attributes that make an element run a command. */
export function bindCommand(command: Command, key = JSON.stringify(command)): Attributes {
  return { 'data-command': JSON.stringify(command), 'data-key': key };
}

export function renderButton(command: Command, attributes: Attributes, ...content: readonly Child[]): Markup {
  return element('button', { type: 'button', ...bindCommand(command), ...attributes }, ...content);
}

export function makeRevealCommand({ path, label }: PreviewPlace): Command {
  return { type: 'reveal', path, label };
}

export function renderStateSign(state: EdgeState): Markup {
  return element(
    'svg',
    { class: 'sign', viewBox: '-8 -8 16 16', 'aria-hidden': 'true' },
    drawSign(0, 0, state, THEMED),
  );
}

export function renderGlyph(path: string): Markup {
  return element('svg', { class: 'glyph', viewBox: '0 0 16 16', 'aria-hidden': 'true' }, element('path', { d: path }));
}
