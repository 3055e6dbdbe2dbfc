/** What the pages of a job and of an overview have in common: the heading and the tabs. */
import type { Overview, Preview } from '../../server/src/features/preview/view';
import { element, type Child, type Markup } from '../src/preview/drawing/markup';
import { renderButton, renderGlyph, type Tab } from './controls';

const CHEVRON = 'M4 6l4 4 4-4';
const DOWNLOAD = 'M8 2v8M4.5 6.5L8 10l3.5-3.5M3 13.5h10';

/** Each tab of a page, with its label. */
export type Tabs = readonly (readonly [Tab, ...Child[]])[];

export function renderHeading({ name, trail }: Preview | Overview, description: string, controls?: Child): Markup {
  const crumbs = trail.map(({ title, topic }) => renderButton({ type: 'go', topic }, { class: 'link' }, title));
  const picker = { class: 'quiet', title: 'Choose a job or a namespace', 'aria-haspopup': 'listbox' };
  return element(
    'header',
    { class: 'heading' },
    element(
      'div',
      {},
      element(
        'div',
        { class: 'title' },
        crumbs.length > 0 &&
          element('nav', { 'aria-label': 'Overviews' }, ...crumbs.map((crumb) => element('span', {}, crumb))),
        element('h1', {}, renderButton({ type: 'pick' }, picker, element('span', {}, name), renderGlyph(CHEVRON))),
      ),
      element('p', { class: 'muted' }, description),
    ),
    controls,
  );
}

export function renderToolbar(tabs: Tabs, active: Tab): Markup {
  const buttons = tabs.map(([tab, ...label]) => {
    const state = { 'aria-selected': String(tab === active), tabindex: tab === active ? 0 : -1 };
    return renderButton({ type: 'tab', tab }, { id: tab, role: 'tab', ...state }, ...label);
  });
  const exporter = (type: 'exportSvg' | 'exportMermaid', format: string): Markup =>
    renderButton(
      { type },
      { class: 'quiet', 'aria-label': `Export ${format}`, title: `Export ${format}` },
      renderGlyph(DOWNLOAD),
      format,
    );
  return element(
    'div',
    { class: 'toolbar' },
    element('div', { role: 'tablist', 'aria-label': 'Views' }, ...buttons),
    active === 'graph' && element('div', {}, exporter('exportSvg', 'SVG'), exporter('exportMermaid', 'Mermaid')),
  );
}

export function renderTabPanel(active: Tab, ...content: readonly Child[]): Markup {
  return element('div', { class: 'content', role: 'tabpanel', 'aria-labelledby': active }, ...content);
}

export function renderNotice(text: string): Markup {
  return element('p', { class: 'notice' }, text);
}

export function renderHint(text: string): Markup {
  return element('p', { class: 'hint muted' }, text);
}
