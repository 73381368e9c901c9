# known_answers.rb WAY [UNIT]: Ruby whose profile is known. Each way is a method below.

UNIT = (ARGV[1] || 1000).to_i

def clock = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def repeat(seconds)
  finish = clock + seconds
  (10.times { yield }) while clock < finish
end

def spin(steps)
  steps -= 1 while steps > 0
end

def heavy(unit = UNIT) = spin(3 * unit)
def light(unit = UNIT) = spin(unit)

def x
  steps = UNIT
  steps -= 1 while steps > 0
end

def y
  steps = UNIT
  steps -= 1 while steps > 0
end

def a = x
def b = y
def pass_on(&block) = [1].each(&block)
def by_way_of_a = pass_on { x }
def by_way_of_b = pass_on { y }
def descend(depth) = depth.zero? ? repeat(0.5) { light } : descend(depth - 1)
def größe(_item) = spin(UNIT)

class Shop
  def initialize = spin(5 * UNIT)
  define_method(:stock) { light }
  def method_missing(*) = heavy
end

# The loop lies far into the bytecode, where its line is found in another way.
preamble = "clock if UNIT.zero?\n" * 300
eval "def long\n#{preamble}n = 99 * UNIT\nn -= 1 while n > 0\nend", nil, "long.rb"

# The steps vary, so that the calls cannot fall in step with the samples.
def shares = repeat(1.5) { unit = UNIT / 2 + rand(UNIT); heavy(unit); light(unit) }
def pairs = repeat(1) { a; b }
def helpers = repeat(0.7) { by_way_of_a; by_way_of_b }
def recursion = descend(1000)
def lines = repeat(0.3) { a; long }

def kinds
  fiber = Fiber.new { loop { b; Fiber.yield } }
  repeat(0.8) do
    shop = Shop.new
    shop.stock
    shop.unheard_of
    [1, 2].sort_by { |item| größe(item) }
    fiber.resume
  end
end

def threads = Array.new(200) { Thread.new { repeat(0.005) { light } } }.each(&:join)

def forks
  fork { repeat(0.3) { a } }
  fork { repeat(0.3) { b } }
  Process.waitall
end

send(ARGV[0])
