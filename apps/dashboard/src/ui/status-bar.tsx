import type { ReactNode } from "react";
import styles from "./ui.module.css";

/** The foot of a list, with its shortcuts by what they do. */
export function StatusBar({
  keys,
  children,
}: {
  keys: Record<string, string[]>;
  children: ReactNode;
}): ReactNode {
  return (
    <div className={styles.status}>
      {children}
      <span className={styles.keys}>
        {Object.entries(keys).map(([action, names]) => (
          <span key={action}>
            {names.map((name) => (
              <kbd key={name}>{name}</kbd>
            ))}{" "}
            {action}
          </span>
        ))}
      </span>
    </div>
  );
}
