import { useState } from "react";
import { api } from "@/api";
import { Form, TextField, toast, type Values } from "@/ui";

export const NewPassword = () => (
  <div className="fields">
    <TextField
      label="New password"
      name="password"
      type="password"
      autoComplete="new-password"
      required
      minLength={10}
      hint="At least 10 characters"
    />
    <TextField label="The same again" name="again" type="password" autoComplete="new-password" required />
  </div>
);

export function passwordIn(values: Values) {
  if (values.raw("password") !== values.raw("again")) throw new Error("the two passwords differ");
  return values.raw("password");
}

export function Password({ exists }: { exists: boolean }) {
  const [saves, setSaves] = useState(0);
  async function save(values: Values) {
    await api.PUT("/me/password", {
      body: { password: passwordIn(values), current: values.raw("current") || undefined },
    });
    setSaves(saves + 1);
    toast("The password is set, and your other sessions have ended");
  }
  return (
    <Form key={saves} submit={exists ? "Change the password" : "Set a password"} onSubmit={save}>
      {exists && (
        <TextField
          label="Current password"
          name="current"
          type="password"
          autoComplete="current-password"
          hint="Not needed for an hour after signing in with a link."
        />
      )}
      <NewPassword />
    </Form>
  );
}
