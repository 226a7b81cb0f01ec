import { useId } from 'preact/hooks';
import type { Choice } from '../../protocol/prompts.ts';
import { visible } from '../parts/text.tsx';

interface Props {
  question: Choice;
  chosen: readonly string[];
  isOff: boolean;
  onChoose(labels: readonly string[]): void;
}

export function Question({ question: { question, options, multiple }, chosen, isOff, onChoose }: Props) {
  const name = useId();
  const toggled = (label: string) =>
    chosen.includes(label) ? chosen.filter((other) => other !== label) : [...chosen, label];
  return (
    <fieldset disabled={isOff}>
      <legend class="prose">{visible(question)}</legend>
      {options.map(({ label, description }) => (
        <label key={label} class="option">
          <input
            type={multiple ? 'checkbox' : 'radio'}
            name={name}
            checked={chosen.includes(label)}
            onChange={() => onChoose(multiple ? toggled(label) : [label])}
          />
          <span>
            {visible(label)}
            {description && <span class="hint">{visible(description)}</span>}
          </span>
        </label>
      ))}
    </fieldset>
  );
}
