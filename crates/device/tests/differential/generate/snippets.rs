//! Rarer spellings, as text with holes.
//!
//! | Hole | What fills it |
//! |---|---|
//! | `@` | A suffix that makes a name unique |
//! | `$T`, `$s` | The floating-point type, and the variable that takes the result |
//! | `$r`, `$c` | A floating-point expression, and a condition |
//! | `$x`, `$n` | An `int` from 0 to 15, and one from 1 to 9 that all work-items share |
//! | `$p` | The work-item's place along one axis, as an `int` |
//! | `$A`, `$B` | Inputs that are long enough for the index `4 * $p + 63` |
//! | `$o` | A scalar in the work-item's own part of an output |

use super::Generator;
use super::int::{Int, IntType};

/// What stands before `=>` goes before the kernel.
const SNIPPETS: &[&str] = &[
    // Integers that wrap around, or change their type.
    "uint u@ = $p - $n; long w@ = u@; $s = w@ % 7; if (w@ < 9) $s += $A[w@];",
    "uint u@ = $p - $n; $s = ($T)((u@ + 2L) >> 30); if (u@ + 3 < 9) $s += $A[u@ + 3];",
    "uint u@ = $p; u@ -= $n; __global const $T *q@ = $A + 1; if (u@ < 30) $s = *(q@ + u@);",
    "size_t z@ = $p - $n; int i@ = z@; $s = i@ / 3 + i@ % 4 + (z@ > 5) + (i@ >> 1);",
    "uchar b@ = $p * 37; b@ += 200; char c@ = b@; b@ >>= 1; $s = $A[b@ & 31] + c@ / 16 + (b@++ << 2) % 5;",
    "ushort h@ = $p - 3; short g@ = $p * 5000; h@ /= $n; $s = (h@ >> 12) + g@ % 7 + (-h@ < 0);",
    "int i@ = $x; i@ *= 1.5f; i@ += $A[$x] * 3; $s = i@;",
    "bool b@ = $x; bool c@ = $A[$p]; b@ += $c; b@ &= $x; $s = b@ + c@ * 2 + (b@ ? $r : 1);",
    "$s = $A[mad24($x, 3, $p)] + (mul24($p, $n) & 7) + (1u << $x) % 5 + ((long)$p << 33 >> 31) % 3;",
    "$s = popcount($p) + clz((uint)$x) + rotate((uint)$p, 30u) % 9 + abs_diff($x, 7) + abs((char)($x - 8));",
    "$s = select($p, $x, $x & 1) + isless($A[$p], $B[$x]) + signbit($A[$x]) + !$A[$p];",
    "$s = convert_int_rte($A[$p] * 9) + convert_uchar_sat($p * 9 - 20) + (as_uint((float)$A[$p]) >> 28);",
    "int2 at@ = (int2)($p, $x); at@ += (int2)(1, -1); at@ = clamp(at@, (int2)(0), (int2)(20)); $s = $A[at@.x + at@.y];",
    "int2 at@ = (int2)($p, $x) > 4; uchar4 b@ = (uchar4)($p) * (uchar)77; $s = at@.x + any(at@) + (b@ >> 9).y;",
    "$T scale@ = $n; $T third@ = 1 / scale@; $s = $A[$p] / scale@ + third@ * $n + $A[$x] / $n;",
    "int d@ = $n - 3; if ($c && d@ != 0) $s = 100 / d@; if ($p % 4) $s += 50 % ($p % 4);",
    "$s = get_work_dim() + get_global_size(1) + get_global_id(2) + get_global_id($n % 2);",
    // Loops.
    "for (int i@ = 0, j@ = $n; i@ < j@; i@++, j@--) { if ($c) continue; $s += $A[i@] * $B[j@ + $p]; }",
    "int i@, j@; for (i@ = 0, j@ = $p; i@ < $n; j@ += 2, i@++) { $s += $A[j@]; if ($c) break; } $s += i@ - j@;",
    "int i@; for (i@ = 0; i@ < $n; i@++) if ($A[$p + i@] > 0.4f) break; $s = i@;",
    "for (int i@ = 0; i@ < 12; i@++) { $s += $A[i@ + $p]; if ($s > 0) i@ += 2; }",
    "int end@ = 9; for (int i@ = 0; i@ < end@; i@++) { if ($A[i@ + $p] > 0) end@--; $s += $B[i@]; }",
    "int i@ = $p; while (i@ < $p + 9 && $A[i@] < 0.5f) $s += $B[i@++];",
    "int i@ = 0; do { if ($c) continue; $s += $A[i@]; if ($s > 1) break; } while (++i@ < $n); $s += i@;",
    "for ($T t@ = 0; t@ < $n; t@ += 0.7f) $s += t@ * $A[$p];",
    "for (int i@ = $p; i@ < $p + $n; i@++) for (int j@ = i@; j@ > $p; j@ -= 2) $s += $A[j@] * $B[i@];",
    "for (uint i@ = $p - 2; i@ != $p + 2; i@++) if (i@ < 40) $s += $A[i@];",
    "for (uchar i@ = 250; i@ != 3; i@++) $s += $A[(i@ & 15) + $p];",
    "for (int i@ = 0; i@ < $n - 4; i@++) $s += $A[i@ + $p] * $B[$n - 5];",
    "for (__global const $T *q@ = $A + $p; q@ < $A + $p + $n; q@++) $s += *q@;",
    "for (int i@ = 0; i@ < 9; i@++) { switch (($p + i@) % 3) { case 0: continue; case 1: $s += 1; } $s *= $B[i@]; }",
    "for (int i@ = 0; i@ < $n; i@++) { if ($A[i@ + $p] > 0) goto done@; $s += $B[i@]; } done@: $s += 1;",
    "for (int i@ = 0; i@ < 3; i@++) for (int j@ = 0; j@ < 9; j@++) $s += $A[i@ * 9 + j@ + $p] * $B[j@];",
    "for (int i@ = 20; i@ >= 2; i@ -= 2) { int j@ = i@ + $p; $s += $A[j@] * $A[j@ + 1]; $s -= $B[i@ / 2]; }",
    "$T best@ = 9; int at@ = -1; for (int i@ = 0; i@ < 10; i@++) { $T d@ = $A[$p] - $B[i@]; \
     if (d@ * d@ < best@) { best@ = d@ * d@; at@ = i@; } } $s = best@ + at@;",
    "$T last@ = 0; for (int i@ = 0; i@ < 9; i@++) { $s += last@ * $B[i@]; last@ = $A[$p + i@]; }",
    // Order of evaluation, and contraction.
    "$T a@, b@; a@ = b@ = $r * $r; $s = (a@ += 1, a@ * b@) + $r;",
    "int i@ = $x; if ($c && i@++ > 3) $s = 1; $s += $c ? i@-- : 2; $s += i@;",
    "int i@; if ((i@ = $p - $n) >= 0) $s = $A[i@]; $s += i@;",
    "$s = ($T)($A[$p] * $B[$x]) + $r; $s -= +($A[1] * $B[2]); $s += ($n > 0 ? $A[$p] * $B[3] : 0);",
    "$T product@ = $A[$p] * $B[$x]; $s = product@ + $r; $s = $A[0] * $B[1] - $s * product@;",
    "float narrow@ = $r; narrow@ += 0.1 * $A[$p]; narrow@ *= 1.1; $s = narrow@ + (double)$A[$p] * $B[$x];",
    // Pointers and private memory.
    "__global const $T *q@ = $A; if ($c) q@ = $B + 1; $s = q@[$p] + ($c ? q@ : q@ + 2)[$x];",
    "$s = ((__global const $T4 *)$A)[$p].z + ((__global const uchar *)$B)[$p + 1] / 64;",
    "$T a@ = $r, b@ = 1; $T *q@ = $c ? &a@ : &b@; *q@ += $r; $s = a@ - b@;",
    "$T whole@; $s = fract($A[$p] * 5, &whole@); $s += whole@;",
    "$T w@[2][3] = {{1, 2, 3}, {$r}}; w@[$p & 1][$x % 3] += $r; $s = w@[1][0] * w@[0][$n % 3];",
    "$T w@[] = {$r, $r, 2}; for (int i@ = 0; i@ < sizeof(w@) / sizeof(w@[0]); i@++) $s += w@[i@];",
    "const int w@[4] = {3, 0, 2, 1}; char c@ = $p; $s = $A[w@[$p & 3] + $p] + w@[$n & 3] + sizeof(c@);",
    "int count@[4] = {0}; for (int i@ = 0; i@ < $n; i@++) count@[($p + i@) & 3]++; $s = count@[1];",
    "union { float f; uint u; } bits@; bits@.f = $A[$p]; bits@.u &= 0xffff0000u; $s = bits@.f;",
    "enum { LOW@ = 2, HIGH@ }; typedef $T real@; volatile real@ kept@ = $r; $s = kept@ * HIGH@;",
    "$T4 a@ = vload4($p, $A); a@.lo = a@.hi * a@.even + 1; a@ = a@.wzyx; $s = length(a@) + a@.s1;",
    "$T4 a@ = vload4($p, $A), b@ = vload4(1, $B); a@ = a@ > b@ ? a@ * b@ : b@; $s = cross(a@, b@).y + a@.x;",
    "$T2 a@ = ($T2)($r * $r, 1) + ($T2)($r); a@ *= $A[$p] * $B[0]; $s = (a@ * a@).x + max(a@, ($T)0).y;",
    "$s = mix($A[$p], $B[$x], ($T)0.3f) + clamp($A[$x], ($T)0, ($T)0.5f) + step(($T)0, $B[$p]) + pown($A[$p], $n);",
    "typedef struct { $T x, y; } Point@; => Point@ a@ = {$r, $p}, b@ = ((__global const Point@ *)$A)[$p]; \
     if ($c) a@ = b@; b@.x += a@.y * $r; $s = a@.x - b@.x * b@.y;",
    "typedef struct { uchar at; $T by; } Step@; => Step@ a@ = {$p * 37, $r}, b@; b@ = a@; \
     for (int i@ = 0; i@ < $n; i@++) { b@.by += $A[b@.at++ & 31]; if ($c) a@ = b@; } $s = a@.by + b@.at % 3;",
    "int i@ = $x; __global const $T *row@ = $A + i@, *next@ = &row@[(int)($B[$p] * 3) + 3]; \
     i@++; $s = row@[i@] * *next@;",
    // Outputs.
    "$T old@ = $o; $o = $r; $s = old@ + $o;",
    "for (int i@ = 0; i@ < $x; i@++) { $o += $A[i@]; if ($o > 1) break; }",
    "for (int i@ = 0; i@ < $n; i@++) { if ($c) $o *= $A[i@]; $s += $o; }",
    "if ($o > 0) $s = $A[$p]; $s += ($o += $B[$x]); $o++;",
    // Helpers.
    "int wrap@(int i, uchar n) { return (i + n) % n; } => $s = $A[wrap@($p - 1, $n + 256) + wrap@($x, 3)];",
    "uint mixed@(uint h) { h ^= h << 13; h *= 0x85ebca6bu; return h ^ h >> 16; } => $s = mixed@(mixed@($p)) % 9;",
    "short narrow@(int i) { return i * 9000; } => $s = narrow@($p) / 4096 + narrow@($A[$p] * 4) / 4096;",
    "$T times@($T a, $T b) { return a * b; } => $s = times@($r, $r) + times@($p % 5, times@($r, 2) + 1);",
    "int own@(void) { return get_global_id(0); } => $s = own@() % 5;",
    "int next@(int *i) { return (*i)++; } => int i@ = $p; while (next@(&i@) < $p + $n) $s += $A[i@];",
    "void swap@($T *a, $T *b) { $T t = *a; *a = *b; *b = t; } \
     => $T w@[2] = {$r, $r}; if (w@[0] > w@[1]) swap@(w@, &w@[1]); swap@(&$s, w@); $s -= w@[1] * 2;",
    "void twice@(int *a, int b) { *a += b; *a += b; } => int i@ = $x; twice@(&i@, i@); $s = i@;",
    "int find@(__global const $T *in, int n) { for (int i = 0; i < n; i++) for (int j = 0; j < 2; j++) \
     if (in[i + j] > 0.5f) return i; return -1; } => $s = find@($A + $p, $n);",
    "bool inside@(int i, int n) { if (i < 0) return false; return i < n; } \
     => if (inside@($p - 2, 30) && $A[$p - 2] > 0) $s = $r;",
    "typedef struct { $T re, im; } Pair@; Pair@ square@(Pair@ z) { z.re = z.re * z.re - z.im * z.im; return z; } \
     => Pair@ z@ = {.im = $r, .re = $r}; z@ = square@(z@); $s = square@(z@).re;",
];

impl Generator {
    /// Gives the variable that holds the snippet's result.
    pub fn snippet(&mut self) -> String {
        let (snippet, suffix) = (self.dice.pick(SNIPPETS), self.fresh("_"));
        let (place, count) = (self.dice.pick(&self.scope.axes).0.cast(IntType::Int), self.dice.between(1, 9));
        // The fillings must not read the result, which the snippet may be changing in the same expression.
        let sum = self.keep_real("0");
        let result = self.scope.reals.pop();
        let mut text = snippet.replace('@', &suffix).replace("$T", self.real).replace("$s", &sum);
        text = text.replace("$p", &place.text);
        if text.contains("$n") {
            text = text.replace("$n", &self.size(count).cast(IntType::Int).text);
        }
        if text.contains("$o") {
            let slot = self.own_real().unwrap_or_else(|| self.keep_real("1"));
            text = text.replace("$o", &slot);
        }
        for hole in ["$A", "$B"].into_iter().filter(|hole| snippet.contains(hole)) {
            let buffer = self.real_input();
            self.arguments.reach(buffer, &Int::literal(4 * place.high + 63));
            text = text.replace(hole, &self.arguments.name(buffer));
        }
        while let Some(start) = text.find('$') {
            let filling = match &text[start..start + 2] {
                "$r" => self.real(1, self.dice.below(2)),
                "$c" => self.condition(0),
                _ => {
                    let value = self.int_variable();
                    self.fit(&value, &Int::literal(16)).cast(IntType::Int).text
                }
            };
            text.replace_range(start..start + 2, &filling);
        }
        match text.split_once("=> ") {
            Some((definitions, statements)) => {
                self.preamble += &format!("{definitions}\n");
                self.line(statements);
            }
            None => self.line(text),
        }
        self.scope.reals.extend(result);
        sum
    }
}
